import CNeapJSON

extension Value {
  /// Which type of JSON this is.
  @inlinable public var kind: Kind {
    switch form {
    case .null, .defect: .null
    case .boolean: .boolean
    case .integer, .double, .spelledNumber: .number
    case .string: .string
    case .array: .array
    case .object: .object
    }
  }

  /// The boolean, if this is one.
  @inlinable public var bool: Bool? { form == .boolean ? bits != 0 : nil }

  /// The number, if this is a whole one that fits. `2.0` counts.
  @inlinable public var int: Int? {
    form == .integer ? bits : isLongInteger ? nil : double.flatMap { Int(exactly: $0) }
  }

  /// The nearest double, if this is a number.
  @inlinable public var double: Double? {
    switch form {
    case .integer: Double(bits)
    case .double: computedDouble
    case .spelledNumber: withRef { nj_read_double(nj_text($0)) }
    default: nil
    }
  }

  /// The string, if this is one.
  public var string: String? { withUTF8 { String(decoding: $0, as: UTF8.self) } }

  /// The elements, if this is an array.
  public var array: [Value]? { form == .array ? parts.map(\.value) : nil }

  /// The members in order, if this is an object. A repeated key has its first place and its last value.
  public var members: [(key: String, value: Value)]? {
    form == .object ? distinctMembers.map { ($0.key, $0.value) } : nil
  }

  /// The member with this key, if this is an object that has one.
  public subscript(key: String) -> Value? {
    var key = key
    return key.withUTF8 { member($0) }
  }

  /// The element at this index, counted from 0, if this is an array that has one.
  ///
  /// It takes time in proportion to the index; use ``array`` to go through them all.
  public subscript(index: Int) -> Value? {
    form == .array && index >= 0 ? parts.dropFirst(index).first { _ in true }?.value : nil
  }

  /// The number, or an error that says what stood in its place.
  public func requireNumber() throws -> Double {
    guard let double else { throw mismatch(expected: "a number") }
    return double
  }

  /// The whole number, or an error that says what stood in its place.
  @inlinable public func requireInteger() throws -> Int {
    guard let int else { throw mismatch(expected: "an integer") }
    return int
  }

  /// The string, or an error that says what stood in its place.
  public func requireString() throws -> String {
    guard let string else { throw mismatch(expected: "a string") }
    return string
  }

  @inlinable package var isNull: Bool { form == .null }

  /// Whether this is written as an integer but does not fit 64 bits.
  @usableFromInline package var isLongInteger: Bool {
    form == .spelledNumber && withRef { nj_kind_of($0) == .NJ_INTEGER && nj_text($0).length > 2 } == true
  }

  /// Lends a string's bytes, and gives nil for any other kind.
  @inlinable package func withUTF8<Result>(_ body: (UnsafeBufferPointer<UInt8>) throws -> Result) rethrows -> Result? {
    guard form == .string else { return nil }
    return try withRef { try nj_raw_string($0).withDecoded(isEscaped: nj_is_escaped($0), body) }
  }

  @inlinable package func member(_ key: UnsafeBufferPointer<UInt8>) -> Value? {
    guard form == .object else { return nil }
    return withRef { object in
      nj_find(object, key.baseAddress, key.count).map { Value(nj_ref(text: object.text, node: $0), in: document) }
    } ?? nil
  }

  @usableFromInline package func mismatch(expected: String) -> StreamFailure {
    StreamFailure(.badRecord, "expected \(expected), found \(excerpt)")
  }

  /// The start of the JSON text, short enough for a message.
  package var excerpt: String {
    withJSON { text in
      let start = String(decoding: text.prefix(240), as: UTF8.self).unicodeScalars
      return start.count > 60 ? String(start.prefix(57)) + "..." : String(start)
    }
  }
}
