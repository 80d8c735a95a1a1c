/// The name of a field, in which dots lead into nested objects.
///
/// A key that itself has the dots, as a CSV header may, is found too when the nested field is not there.
package struct FieldPath: Sendable, CustomStringConvertible {
  package let description: String
  package let keys: [[UInt8]]

  package init(_ name: String) {
    description = name
    keys = name.utf8.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false).map(Array.init)
  }

  /// - Throws: If the name is empty, or leads deeper than any record goes.
  package init(checking name: String) throws {
    self.init(name)
    guard !name.isEmpty, keys.count <= Limits.nesting else {
      throw ExpressionProblem("\(Value(name).excerpt) is no field name", fix: "name a field, such as \"user.name\"")
    }
  }

  package func value(in record: Value) -> Value? {
    nestedValue(in: record) ?? (keys.count > 1 ? record[description] : nil)
  }

  package func nestedValue(in record: Value) -> Value? {
    var value = record
    for key in keys {
      guard let member = key.withUnsafeBufferPointer(value.member) else { return nil }
      value = member
    }
    return value
  }
}
