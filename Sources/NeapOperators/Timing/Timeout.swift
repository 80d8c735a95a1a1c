import NeapCore

struct Timeout: EngineKeptStage {
  static let seconds = Parameter<StreamTime>("seconds", summary: "The longest wait, for the first value too.")

  static let spec = OperatorSpec(
    name: "timeout", summary: "Fails when no value has come for a while.", parameters: [seconds], traits: [],
    splitting: .timed,
    example: Example(
      #"{"timeout": 2}, {"replaceError": "late"}"#, from: "[1, 2, 3]", at: [1, 2, 6], to: #"[1, 2, "late"]"#)
  ) { Timeout(interval: $0[seconds]) }

  let interval: StreamTime

  func start(_ run: inout StageContext) { run.schedule(0, at: run.now + interval) }

  func receive(_ value: Value, _ run: inout StageContext) {
    run.send(value)
    start(&run)
  }

  func timerFired(_ token: Int, _ run: inout StageContext) {
    run.fail(StreamFailure(.timeout, "no value came for \(interval) s"))
  }
}
