import NeapCore

struct Prepend: NestingStage, EngineKeptStage {
  static let spec = OperatorSpec(
    name: "prepend", summary: "Plays other streams, one after another, before it starts its input.",
    details: "An input that cannot wait, such as a group's or one with event time, is held meanwhile.",
    declarations: [Streams.parameter.declaration],
    example: Example(#"{"prepend": {"with": {"source": {"just": "start"}}}}"#, from: "[1, 2]", to: #"["start", 1, 2]"#)
  ) { site in
    let prefix = site.arguments[Streams.parameter].inTurn
    return .stage(
      StageRecipe([.defersUpstream, .startsChildrenAtOnce], subplans: [prefix]) { Prepend(prefix: prefix) })
  }

  let prefix: Plan

  func start(_ run: inout StageContext) { run.start(prefix) }

  func receive(_ value: Value, _ run: inout StageContext) {
    guard run.childCount > 0 else { return run.send(value) }
    run.hold(value)
    run.applyBackPressure(holding: run.held().count)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {}

  func childFinished(_ child: Child, _ run: inout StageContext) {
    for held in run.takeAll() { run.send(held) }
    run.applyBackPressure(holding: 0)
    run.startUpstream()
  }
}
