import Neap
import NeapSystem
import Synchronization

/// Where the signal handler writes. A handler can reach nothing but a global.
private let signalPipe = Atomic<Int32>(-1)

/// Wakes a run at a steady beat and when a signal asks it to stop, so that its loop need not read a clock.
///
/// The first SIGINT or SIGTERM is only noted. The second ends the process.
final class Alarm: Sendable {
  private let beat = Atomic(false)
  private let interruption = Atomic(false)

  init(waking waker: Waker, everyMilliseconds period: Int32) throws(SystemError) {
    var ends: [Int32] = [-1, -1]
    guard pipe(&ends) == 0 else { throw SystemError("cannot listen for signals") }
    signalPipe.store(ends[1], ordering: .releasing)
    try startThread { [self, listener = ends[0]] in
      var signals = pollfd(fd: listener, events: Int16(POLLIN), revents: 0)
      while true {
        if poll(&signals, 1, period) == 1 {
          interruption.store(true, ordering: .releasing)
          signals.fd = -1
        }
        beat.store(true, ordering: .releasing)
        waker.wake()
      }
    }
    for number in [SIGINT, SIGTERM] {
      signal(number) { _ in
        signal(SIGINT, SIG_DFL)
        signal(SIGTERM, SIG_DFL)
        var byte: UInt8 = 0
        write(signalPipe.load(ordering: .acquiring), &byte, 1)
      }
    }
  }

  var isInterrupted: Bool { interruption.load(ordering: .acquiring) }

  /// Whether there has been a beat since the last call.
  func takeBeat() -> Bool { beat.load(ordering: .relaxed) && beat.exchange(false, ordering: .acquiring) }
}
