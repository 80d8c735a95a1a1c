import NeapCore

/// The timer runs for one period after each value that is sent.
struct Throttle: EngineKeptStage {
  static let seconds = Parameter<StreamTime>("seconds", summary: "The period.")
  static let latest = Parameter<Bool>(
    "latest", summary: "Emits the last value of a period, not its first.", default: true)

  static let spec = OperatorSpec(
    name: "throttle", summary: "Emits the first value at once, and then at most one a period.",
    details: "The end of the stream waits for a value that is held.", parameters: [seconds, latest], traits: [],
    splitting: .timed,
    example: Example(#"{"throttle": 2.5}"#, from: "[1, 2, 3, 4, 5]", to: "[1, 3, 5]")
  ) { Throttle(period: $0[seconds], keepsLatest: $0[latest]) }

  let period: StreamTime
  let keepsLatest: Bool

  func receive(_ value: Value, _ run: inout StageContext) throws {
    if !run.hasTimer(0) {
      run.send(value)
      if period > .zero { try run.schedule(0, after: period) }
    } else if keepsLatest || run.held().isEmpty {
      run.takeOldest()
      run.hold(value)
    }
  }

  func timerFired(_ token: Int, _ run: inout StageContext) {
    guard let held = run.takeOldest() else { return }
    run.send(held)
    if !run.upstreamHasEnded { run.schedule(0, at: run.now + period) }
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) { if run.held().isEmpty { run.end(ending) } }
}
