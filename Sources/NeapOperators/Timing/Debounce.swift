import NeapCore

struct Debounce: EngineKeptStage {
  static let seconds = Parameter<StreamTime>("seconds", summary: "How long the quiet must last.")

  static let spec = OperatorSpec(
    name: "debounce", summary: "Emits a value once no other has followed it for a while.",
    details: "A value that is still waiting at finish is emitted then.", parameters: [seconds], traits: [],
    splitting: .timed,
    example: Example(#"{"debounce": 2}"#, from: #"["a", "b", "c", "d"]"#, at: [1, 2, 6, 7], to: #"["b", "d"]"#)
  ) { Debounce(interval: $0[seconds]) }

  let interval: StreamTime

  func receive(_ value: Value, _ run: inout StageContext) throws {
    try run.schedule(0, after: interval)
    run.takeOldest()
    run.hold(value)
  }

  func timerFired(_ token: Int, _ run: inout StageContext) { if let waiting = run.takeOldest() { run.send(waiting) } }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .finished = ending { timerFired(0, &run) }
    run.end(ending)
  }
}
