import NeapCore

struct Collect: EngineKeptStage {
  static let count = Parameter<Int?>("count", summary: "The length of each array. The rest come at finish.", min: 1)

  static let spec = OperatorSpec(
    name: "collect", summary: "Gathers values into arrays of some length, or into one array at finish.",
    parameters: [count], traits: [], example: Example(#"{"collect": 2}"#, from: "[1, 2, 3]", to: "[[1, 2], [3]]")
  ) { Collect(length: $0[count]) }

  let length: Int?

  func receive(_ value: Value, _ run: inout StageContext) {
    run.hold(value)
    if let length, run.held().count >= length { flush(&run) }
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .finished = ending, length == nil || !run.held().isEmpty { flush(&run) }
  }

  private func flush(_ run: inout StageContext) {
    let values = run.takeAll()
    run.send(run.builder.build { builder in builder.array { for held in values { builder.add(held.value) } } })
  }
}
