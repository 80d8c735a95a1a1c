import Synchronization

/// How far reading has come, in bytes as they are on disk. Any thread may look.
package final class ReadProgress: Sendable {
  private let done = Atomic(0)
  private let size = Atomic(-1)

  package init() {}

  package var bytesRead: Int { done.load(ordering: .relaxed) }

  /// Nil before reading starts, and if an input has no size or is followed.
  package var totalBytes: Int? {
    let size = size.load(ordering: .relaxed)
    return size < 0 ? nil : size
  }

  func start(at count: Int, of total: Int?) {
    done.store(count, ordering: .relaxed)
    size.store(total ?? -1, ordering: .relaxed)
  }

  func add(_ count: Int) { done.add(count, ordering: .relaxed) }
}
