import NeapSystem

/// A run's time. It never goes back.
struct RunClock {
  enum Mode: String {
    case real, virtual, event
  }

  var mode: Mode
  /// Where a timeline's zero is.
  var start = StreamTime.zero
  private(set) var time = StreamTime.zero
  /// Real time has passed since `time` was read. Most records never ask, so it is read again only on demand.
  private var isStale = false
  /// Unix time minus monotonic time. It is fixed, so that setting the date does not disturb timers.
  private let offset = SystemClock.unix - SystemClock.monotonic

  init(_ mode: Mode) {
    self.mode = mode
    if mode == .real { time = wall }
    start = time
  }

  var isEventTime: Bool { mode == .event }
  var wall: StreamTime { unix(monotonic: SystemClock.monotonic) }

  func unix(monotonic: Int64) -> StreamTime { StreamTime(nanoseconds: monotonic) + StreamTime(nanoseconds: offset) }
  func monotonic(_ time: StreamTime) -> Int64 { (time - StreamTime(nanoseconds: offset)).nanoseconds }

  mutating func now() -> StreamTime {
    if isStale { advance(to: wall) }
    return time
  }

  mutating func advance(to later: StreamTime) { (time, isStale) = (max(time, later), false) }

  /// Sets the time of a run that has not started.
  mutating func set(_ time: StreamTime) { (self.time, isStale) = (time, false) }

  mutating func noteRealTimePassing() { isStale = mode == .real }
}
