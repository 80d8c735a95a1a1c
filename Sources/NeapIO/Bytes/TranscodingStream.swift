/// Text in another encoding, as UTF-8.
final class TranscodingStream: ByteStream {
  private let base: any ByteStream
  private let encoding: TextEncoding
  private let input: ByteBuffer

  /// - Parameter start: What has been read from `base` already.
  init(_ base: any ByteStream, start: Bytes, from encoding: TextEncoding) {
    (self.base, self.encoding, input) = (base, encoding, ByteBuffer(copying: start))
  }

  func read(into buffer: ByteBuffer) throws -> Arrival {
    let before = buffer.count
    while true {
      input.removeFirst(convert(into: buffer))
      if buffer.count > before { return .bytes }
      let arrival = try base.read(into: input)
      if arrival == .end && input.count > 0 {
        input.truncate()
        buffer.append("\u{FFFD}")
        return .bytes
      }
      if arrival != .bytes { return arrival }
    }
  }

  /// Converts the whole characters of the input, and gives the number of bytes that they took.
  private func convert(into buffer: ByteBuffer) -> Int {
    let bytes = input.bytes
    guard encoding != .windows1252 else {
      buffer.append(windows1252: bytes)
      return bytes.count
    }
    let high = encoding == .utf16BigEndian ? 0 : 1
    var units = (0..<bytes.count / 2).map { UInt16(bytes[2 * $0 + high]) << 8 | UInt16(bytes[2 * $0 + 1 - high]) }
    if units.last.map(UTF16.isLeadSurrogate) == true { units.removeLast() }
    _ = transcode(units.makeIterator(), from: UTF16.self, to: UTF8.self, stoppingOnError: false) { buffer.append($0) }
    return 2 * units.count
  }
}

extension ByteBuffer {
  /// Bytes 0x80 to 0x9F. All others are their own code points.
  private static let windows1252 = Array("€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".unicodeScalars)

  func append(windows1252 text: Bytes) {
    for byte in text {
      if byte < 0x80 {
        append(byte)
      } else {
        UTF8.encode(byte < 0xA0 ? Self.windows1252[Int(byte) - 0x80] : Unicode.Scalar(byte)) { append($0) }
      }
    }
  }
}
