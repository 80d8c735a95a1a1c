/// What an expectation throws when it is not met. Swift Testing and XCTest both report it as the test's failure.
public struct ExpectationFailure: Error, CustomStringConvertible {
  /// What was expected, and what happened.
  public let description: String

  init(_ description: String) { self.description = description }

  init(_ subject: String, expected: some CustomStringConvertible, actual: some CustomStringConvertible) {
    self.init("\(subject)\n  expected: \(expected)\n  actual:   \(actual)")
  }
}
