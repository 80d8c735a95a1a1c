import NeapSystem

typealias Bytes = UnsafeBufferPointer<UInt8>

extension UInt8 {
  static var tab: UInt8 { 0x09 }
  static var lineFeed: UInt8 { 0x0A }
  static var carriageReturn: UInt8 { 0x0D }
  static var space: UInt8 { 0x20 }
  static var quote: UInt8 { UInt8(ascii: "\"") }
  static var comma: UInt8 { UInt8(ascii: ",") }
  static var minus: UInt8 { UInt8(ascii: "-") }
  static var point: UInt8 { UInt8(ascii: ".") }
  static var colon: UInt8 { UInt8(ascii: ":") }
  static var semicolon: UInt8 { UInt8(ascii: ";") }
  static var backslash: UInt8 { UInt8(ascii: "\\") }
  static var openBracket: UInt8 { UInt8(ascii: "[") }
  static var closeBracket: UInt8 { UInt8(ascii: "]") }
  static var openBrace: UInt8 { UInt8(ascii: "{") }
  static var closeBrace: UInt8 { UInt8(ascii: "}") }

  var isDigit: Bool { self &- UInt8(ascii: "0") < 10 }
  var isLineEnd: Bool { self == .lineFeed || self == .carriageReturn }
  var isBlank: Bool { self == .space || self == .tab }
}

extension Bytes {
  /// A part, whose indices start at 0 again.
  func part(_ range: some RangeExpression<Int>) -> Bytes { Bytes(rebasing: self[range]) }

  /// The first place of a byte, at or after `start`.
  func find(_ byte: UInt8, from start: Int = 0) -> Int? {
    guard let baseAddress, start < count, let found = memchr(baseAddress + start, Int32(byte), count - start) else {
      return nil
    }
    return UnsafeRawPointer(found) - UnsafeRawPointer(baseAddress)
  }

  /// The end of the line that `start` is in, and the start of the next. A line ends with LF, CRLF or CR.
  func lineEnd(from start: Int) -> (end: Int, next: Int)? {
    guard let end = self[start...].firstIndex(where: \.isLineEnd) else { return nil }
    return (end, end + (self[end] == .carriageReturn && end + 1 < count && self[end + 1] == .lineFeed ? 2 : 1))
  }

  /// The number of characters, if this is UTF-8.
  var characterCount: Int {
    let (raw, words) = (UnsafeRawBufferPointer(self), count / 8)
    var continuations = self[(8 * words)...].count { $0 & 0xC0 == 0x80 }
    for index in 0..<words {
      let word = raw.loadUnaligned(fromByteOffset: 8 * index, as: UInt64.self)
      let marks = word & ~(word << 1) & 0x8080_8080_8080_8080
      if marks != 0 { continuations += marks.nonzeroBitCount }
    }
    return count - continuations
  }

  var trimmingBlanks: Bytes {
    var (start, end) = (0, count)
    while start < end, self[start].isBlank { start += 1 }
    while start < end, self[end - 1].isBlank { end -= 1 }
    return part(start..<end)
  }

  var hasByteOrderMark: Bool { starts(with: [0xEF, 0xBB, 0xBF]) }
}
