/// Bytes that grow at the end, without the checks that an array makes on each access.
final class ByteBuffer {
  @exclusivity(unchecked) private var start: UnsafeMutablePointer<UInt8>
  @exclusivity(unchecked) private var capacity: Int
  @exclusivity(unchecked) private(set) var count = 0

  init(capacity: Int = 256) { (start, self.capacity) = (.allocate(capacity: capacity), capacity) }

  deinit { start.deallocate() }

  /// Valid until the buffer is changed or freed.
  var bytes: Bytes { Bytes(start: start, count: count) }

  /// Lends at least that much room after the bytes, and keeps as many as `fill` says that it wrote.
  func append(upTo room: Int, _ fill: (UnsafeMutableBufferPointer<UInt8>) throws -> Int) rethrows {
    reserve(room)
    count += try fill(UnsafeMutableBufferPointer(start: start + count, count: room))
  }

  func append(_ byte: UInt8) {
    reserve(1)
    start[count] = byte
    count += 1
  }

  func append(_ more: Bytes) {
    guard let source = more.baseAddress else { return }
    reserve(more.count)
    (start + count).initialize(from: source, count: more.count)
    count += more.count
  }

  func append(_ text: String) {
    var text = text
    text.withUTF8(append)
  }

  func truncate(to length: Int = 0) { count = min(count, length) }

  func removeFirst(_ length: Int) {
    guard length > 0 else { return }
    count -= length
    start.update(from: start + length, count: count)
  }

  @inline(__always) private func reserve(_ room: Int) { if count + room > capacity { grow(to: count + room) } }

  private func grow(to needed: Int) {
    capacity = max(needed, 2 * capacity)
    let moved = UnsafeMutablePointer<UInt8>.allocate(capacity: capacity)
    moved.initialize(from: start, count: count)
    start.deallocate()
    start = moved
  }
}
