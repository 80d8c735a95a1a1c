/// A log without the zeros at its start. A writer that does not append leaves them there when the log is truncated.
final class HoleSkippingStream: ByteStream {
  private let base: any ByteStream
  /// Nil until the first bytes have come.
  private var isInHole: Bool?

  init(_ base: any ByteStream) { self.base = base }

  func read(into buffer: ByteBuffer) throws -> Arrival {
    let before = buffer.count
    while true {
      let arrival = try base.read(into: buffer)
      guard arrival == .bytes else { return arrival }
      // A single zero is half of a character in UTF-16.
      isInHole = isInHole ?? buffer.bytes[before...].starts(with: [0, 0])
      guard isInHole == true else { return arrival }
      let text = Array(buffer.bytes[before...].drop { $0 == 0 })
      buffer.truncate(to: before)
      text.withUnsafeBufferPointer { buffer.append($0) }
      isInHole = text.isEmpty
      if !text.isEmpty { return arrival }
    }
  }

  func skip(_ count: Int) -> Bool { base.skip(count) }
}
