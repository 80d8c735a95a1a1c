import CNeapJSON

extension Value: CustomStringConvertible {
  /// Reads one JSON value, strictly and without loss.
  ///
  /// - Throws: An error whose description has the line and column of the fault.
  public init(json: String) throws {
    var json = json
    self = try json.withUTF8 { try JSONParser().whole($0) }
  }

  /// The value as compact JSON.
  public var description: String { withJSON { String(decoding: $0, as: UTF8.self) } }

  /// Lends the value's compact JSON.
  @inlinable package func withJSON<Result>(_ body: (UnsafeBufferPointer<UInt8>) throws -> Result) rethrows -> Result {
    if let result = try withRef({ try body(nj_text($0).buffer) }) { return result }
    return try withUnsafeTemporaryAllocation(of: UInt8.self, capacity: Int(NJ_DOUBLE_SIZE)) { digits in
      try body(UnsafeBufferPointer(rebasing: digits[..<spellScalar(into: digits)]))
    }
  }

  @usableFromInline func spellScalar(into buffer: UnsafeMutableBufferPointer<UInt8>) -> Int {
    if form == .double && isSound { return nj_format_double(computedDouble, buffer.baseAddress) }
    let text = form == .integer ? String(bits) : bool.map(String.init) ?? "null"
    return buffer.initialize(fromContentsOf: text.utf8)
  }
}
