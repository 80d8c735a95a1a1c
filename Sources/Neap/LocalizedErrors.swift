import NeapSystem

extension StreamFailure: LocalizedError {
  /// The description, so that `localizedDescription` says the same.
  public var errorDescription: String? { description }
}

extension DefinitionError: LocalizedError {
  /// The description, so that `localizedDescription` says the same.
  public var errorDescription: String? { description }
}
