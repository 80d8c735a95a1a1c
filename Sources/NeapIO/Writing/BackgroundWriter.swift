import NeapSystem

/// Writes one block on a thread of its own while the caller fills the next.
final class BackgroundWriter: @unchecked Sendable {
  private let condition = Condition()
  // These are guarded by the condition.
  private var block = ByteBuffer()
  private var isWriting = false
  private var isClosed = false
  private var failure: SystemError?

  init(descriptor: Int32, name: String) throws(SystemError) {
    try startThread { self.work(descriptor: descriptor, name: name) }
  }

  /// Takes a buffer to write, and leaves an empty one in its place.
  func write(_ buffer: inout ByteBuffer) throws(SystemError) {
    try wait()
    condition.withLock {
      swap(&block, &buffer)
      isWriting = true
      condition.broadcast()
    }
  }

  /// Returns when all that it has taken is written. After a failure it always throws, so that no gap is left.
  func wait() throws(SystemError) {
    try condition.withLock { () throws(SystemError) in
      while isWriting { condition.wait() }
      if let failure { throw failure }
    }
  }

  func close() {
    try? wait()
    condition.withLock {
      isClosed = true
      condition.broadcast()
    }
  }

  private func work(descriptor: Int32, name: String) {
    condition.withLock {
      while !isClosed {
        if isWriting {
          failure = condition.withoutLock { [block] in
            writeAll(block.bytes, to: descriptor) ? nil : SystemError("cannot write \(name)")
          }
          block.truncate()
          isWriting = false
          condition.broadcast()
        } else {
          condition.wait()
        }
      }
    }
  }
}
