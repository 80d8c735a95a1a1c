import NeapCore
import NeapSystem

/// What a test expected, and what came out.
package struct TestResult {
  /// A stream without end is given up after this many values too many, or this many seconds of real time.
  private static let surplus = 10
  private static let patience: Int64 = 10

  private let expected: [TestEvent]
  private var actual: [TestEvent] = []

  init(of run: Run, expected: [TestEvent]) {
    self.expected = expected
    let isTimed = expected.contains { $0.time != nil }
    let deadline = SystemClock.monotonic + Self.patience * 1_000_000_000
    while actual.last?.isEnding != true, actual.count < expected.count + Self.surplus, SystemClock.monotonic < deadline
    {
      let content: TestEvent.Content
      switch run.advance(steps: 16) {
      case .value(let value): content = .value(value)
      case .ended(let ending): content = ending.failure.map { .failed($0.description) } ?? .finished
      case .idle(let until):
        run.waker.wait(until: min(until ?? deadline, deadline))
        continue
      case .busy: continue
      }
      actual.append(TestEvent(time: isTimed ? run.timelineTime : nil, content: content))
    }
  }

  package var passed: Bool { agreedCount == expected.count }

  private var agreedCount: Int { zip(expected, actual).prefix { $0.matches($1) }.count }

  /// Both sides from just before their first difference, which is marked.
  package var comparison: [String] {
    let difference = agreedCount
    func lines(_ title: String, _ events: [TestEvent]) -> [String] {
      let shown = events.indices.clamped(to: (difference - 3)..<(difference + Self.surplus))
      var lines = shown.map { "\($0 == difference ? ">" : " ") \(events[$0])" }
      if shown.lowerBound > 0 { lines.insert("  (\(shown.lowerBound) that agree)", at: 0) }
      if events.last?.isEnding != true {
        lines.append("  (stopped here: the stream had not ended)")
      } else if shown.upperBound < events.count {
        lines.append("  (\(events.count - shown.upperBound) more)")
      }
      return [title] + lines
    }
    return lines("expected:", expected) + lines("actual:", actual)
  }
}
