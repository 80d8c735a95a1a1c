import NeapCore
import NeapSystem

/// Wakes a run when a pipe can be read, or after a short while. Its thread ends when this is freed.
final class Alarm {
  private final class Requests: @unchecked Sendable {
    let condition = Condition()
    var isSet = false
    var isStopped = false
    /// Held here so that it is not closed while it is polled.
    var pipe: DescriptorStream?
  }

  /// How often a followed file is looked at.
  private static let milliseconds: Int32 = 25

  private let requests = Requests()
  /// Closing it ends the thread's `poll`.
  private let stopper: Int32

  init(waking waker: Waker) throws {
    var ends: [Int32] = [0, 0]
    guard pipe(&ends) == 0 else { throw SystemError("cannot wait for input") }
    for end in ends { _ = fcntl(end, F_SETFD, FD_CLOEXEC) }
    stopper = ends[1]
    do {
      try startThread { [requests, stop = ends[0]] in
        Self.serve(requests, until: stop, waking: waker)
        close(stop)
      }
    } catch {
      close(ends[0])
      throw error
    }
  }

  deinit {
    requests.condition.withLock {
      requests.isStopped = true
      requests.condition.broadcast()
    }
    close(stopper)
  }

  func set(for pipe: DescriptorStream?) {
    requests.condition.withLock {
      (requests.isSet, requests.pipe) = (true, pipe)
      requests.condition.broadcast()
    }
  }

  private static func serve(_ requests: Requests, until stop: Int32, waking waker: Waker) {
    while true {
      let (isStopped, pipe) = requests.condition.withLock {
        while !requests.isSet && !requests.isStopped { requests.condition.wait() }
        requests.isSet = false
        return (requests.isStopped, requests.pipe.take())
      }
      guard !isStopped else { return }
      var wanted = [stop, pipe?.descriptor ?? -1].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
      withExtendedLifetime(pipe) { _ = poll(&wanted, 2, pipe == nil ? milliseconds : -1) }
      waker.wake()
    }
  }
}
