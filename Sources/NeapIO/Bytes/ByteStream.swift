/// What came of asking for bytes.
enum Arrival {
  case bytes
  /// None for now.
  case waiting
  case end
}

/// Bytes in order. Reading never waits for a writer.
protocol ByteStream: AnyObject {
  /// Appends about a block of bytes at most.
  func read(into buffer: ByteBuffer) throws -> Arrival
  /// Passes over bytes without reading them, and says whether it could.
  func skip(_ count: Int) -> Bool
}

extension ByteStream {
  func skip(_ count: Int) -> Bool { false }
}

/// The bytes that are read at once: few enough that they and their records stay in a core's cache.
let blockSize = 64 << 10

final class MemoryStream: ByteStream {
  private var rest: ArraySlice<UInt8>
  private let step: Int

  init(_ bytes: [UInt8], step: Int = blockSize) { (rest, self.step) = (bytes[...], step) }

  func read(into buffer: ByteBuffer) -> Arrival {
    guard !rest.isEmpty else { return .end }
    rest.prefix(step).withUnsafeBufferPointer { buffer.append($0) }
    rest = rest.dropFirst(step)
    return .bytes
  }
}
