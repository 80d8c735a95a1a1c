import NeapCore

struct Append: NestingStage, EngineKeptStage {
  static let spec = OperatorSpec(
    name: "append", summary: "Starts other streams, one after another, when its input has finished.",
    declarations: [Streams.parameter.declaration],
    example: Example(#"{"append": {"with": {"source": {"just": "end"}}}}"#, from: "[1, 2]", to: #"[1, 2, "end"]"#)
  ) { site in
    let suffix = site.arguments[Streams.parameter].inTurn
    return .stage(StageRecipe(.startsChildrenOnce, subplans: [suffix]) { Append(suffix: suffix) })
  }

  let suffix: Plan

  func receive(_ value: Value, _ run: inout StageContext) { run.send(value) }
  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) { if case .finished = ending { run.start(suffix) } }
}
