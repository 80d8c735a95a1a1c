import NeapCore

struct Delay: EngineKeptStage {
  static let seconds = Parameter<StreamTime>("seconds", summary: "How much later.")

  static let spec = OperatorSpec(
    name: "delay", summary: "Passes on values, the finish and a failure, each that much later.", parameters: [seconds],
    traits: [], splitting: .timed,
    example: Example(#"{"delay": 2}"#, from: "[1, 2, 3]", to: "[1, 2, 3]")
  ) { Delay(interval: $0[seconds]) }

  private static let (valueTimer, endingTimer) = (0, 1)

  let interval: StreamTime

  func receive(_ value: Value, _ run: inout StageContext) throws {
    _ = try run.now.advanced(by: interval)
    run.hold(value)
    waitForOldest(&run)
  }

  func timerFired(_ token: Int, _ run: inout StageContext) {
    guard token == Self.valueTimer, let oldest = run.takeOldest() else { return }
    run.send(oldest)
    waitForOldest(&run)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    run.schedule(Self.endingTimer, at: run.now + interval)
  }

  private func waitForOldest(_ run: inout StageContext) {
    if !run.hasTimer(Self.valueTimer), let oldest = run.held().first {
      run.schedule(Self.valueTimer, after: interval, since: oldest)
    }
    run.applyBackPressure(holding: run.held().count)
  }
}
