import NeapCore

struct Last: EngineKeptStage {
  static let spec = OperatorSpec(
    name: "last", summary: "Emits the last value at finish.", traits: [],
    example: Example(#"{"last": {}}"#, from: "[1, 2, 3]", to: "[3]")
  ) { _ in Last() }

  func receive(_ value: Value, _ run: inout StageContext) {
    run.takeOldest()
    run.hold(value)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .finished = ending, let last = run.takeOldest() { run.send(last) }
  }
}
