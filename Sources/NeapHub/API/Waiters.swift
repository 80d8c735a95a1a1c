import NeapSystem

/// The requests that wait for a new revision. Each costs a few bytes and no thread.
final class Waiters: Sendable {
  private struct Waiter {
    let reply: Reply
    let known: Entry
    let deadline: Int64
  }

  private let waiting = Locked<[Waiter]>([])

  func add(_ reply: Reply, having known: Entry, seconds: Int) {
    let deadline = SystemClock.monotonic + Int64(seconds) * 1_000_000_000
    waiting.withLock { $0.append(Waiter(reply: reply, known: known, deadline: deadline)) }
  }

  func announce(_ entry: Entry, with response: Response) {
    for waiter in take({ $0.known.name == entry.name && $0.known.number < entry.number }) {
      waiter.reply.send(response)
    }
  }

  /// Tells those whose time is up that nothing has changed.
  func releaseOverdue() {
    let now = SystemClock.monotonic
    for waiter in take({ $0.deadline <= now || $0.reply.isSent }) {
      waiter.reply.send(Response(304, etag: waiter.known.etag))
    }
  }

  private func take(_ isDue: (Waiter) -> Bool) -> [Waiter] {
    waiting.withLock { waiting in
      let start = waiting.partition(by: isDue)
      defer { waiting.removeSubrange(start...) }
      return Array(waiting[start...])
    }
  }
}
