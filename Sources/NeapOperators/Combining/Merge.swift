import NeapCore

struct Merge: NestingStage, EngineKeptStage {
  static let spec = OperatorSpec(
    name: "merge", summary: "Emits the values of several streams as they come, until all have finished.",
    parameters: [Streams.parameter], traits: .startsChildrenAtOnce,
    example: Example(
      #"{"merge": {"with": {"source": {"timer": {"seconds": 1.5, "count": 2}}}}}"#, from: #"["a", "b"]"#,
      to: #"["a", 0, "b", 1]"#)
  ) { Merge(others: $0[Streams.parameter].plans) }

  let others: [Plan]

  func start(_ run: inout StageContext) { for plan in others { run.start(plan) } }
  func receive(_ value: Value, _ run: inout StageContext) { run.send(value) }
}
