import NeapCore

// A word is eight bytes, highest first and with the sign bit flipped, so that words sort as their bytes do.
extension [UInt8] {
  mutating func append(word: Int) { Swift.withUnsafeBytes(of: (word ^ .min).bigEndian) { append(contentsOf: $0) } }

  mutating func append(turnOf moment: Moment) {
    append(word: Int(moment.time.nanoseconds))
    append(word: moment.position.split)
    append(word: moment.position.line)
  }

  /// The length of the value's JSON, and then that.
  mutating func append(counted value: Value?) {
    guard let value else { return append(word: 0) }
    value.withJSON { text in
      append(word: text.count)
      append(contentsOf: text)
    }
  }
}

/// Takes words and values off the front of some bytes.
struct ByteReader {
  static var damage: StreamFailure { StreamFailure("the input is not what an earlier step of this version wrote") }

  private let bytes: [UInt8]
  private var offset = 0

  init(_ bytes: [UInt8]) { self.bytes = bytes }

  var isAtEnd: Bool { offset == bytes.count }

  mutating func word() throws -> Int {
    let start = try take(8).lowerBound
    return Int(bigEndian: bytes.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: start, as: Int.self) }) ^ .min
  }

  mutating func countedValue(_ parser: JSONParser) throws -> Value? {
    let range = try take(word())
    return range.isEmpty ? nil : try bytes[range].withUnsafeBufferPointer { try parser.whole($0) }
  }

  private mutating func take(_ count: Int) throws -> Range<Int> {
    guard (0...bytes.count - offset).contains(count) else { throw Self.damage }
    offset += count
    return offset - count..<offset
  }
}
