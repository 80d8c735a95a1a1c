import NeapCore

struct Retry: CountingStage {
  static let count = Parameter<Int>("count", summary: "How many times to start again.", min: 0)
  static let seconds = Parameter<StreamTime>("seconds", summary: "The pause before each.", default: 0)

  static let spec = OperatorSpec(
    name: "retry", summary: "Starts all that is before it again after a failure.",
    details: "An input that cannot start again, such as a pipe or a group's, is refused before the run.",
    parameters: [count, seconds], traits: [.restartsUpstream, .recovers],
    example: Example(#"{"modulus": 2}, {"retry": 1}, {"replaceError": -1}"#, from: #"[3, "x"]"#, to: "[1, 1, -1]")
  ) { Retry(limit: $0[count], pause: $0[seconds]) }

  let limit: Int
  let pause: StreamTime
  var count = 0

  func receive(_ value: Value, _ run: inout StageContext) { run.send(value) }

  mutating func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    guard case .failed = ending, count < limit else { return }
    count += 1
    if pause > .zero { run.schedule(0, at: run.now + pause) } else { run.startUpstream() }
  }

  func timerFired(_ token: Int, _ run: inout StageContext) { run.startUpstream() }
}
