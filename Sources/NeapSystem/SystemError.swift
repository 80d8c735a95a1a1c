/// A system call that failed.
package struct SystemError: Error, Equatable, CustomStringConvertible {
  package let action: String
  package let code: Int32

  /// - Parameters:
  ///   - action: What could not be done, such as "cannot read a.json".
  ///   - code: Why not.
  package init(_ action: @autoclosure () -> String, code: Int32 = errno) {
    self.code = code
    self.action = action()
  }

  package var description: String { "\(action): \(String(cString: strerror(code)).lowercased())" }
}
