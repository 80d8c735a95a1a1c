import NeapCore

struct Catch: NestingStage, EngineKeptStage {
  static let spec = OperatorSpec(
    name: "catch", summary: "Goes on with another stream after a failure.",
    declarations: [Streams.parameter.declaration],
    example: Example(
      #"{"modulus": 2}, {"catch": {"with": {"source": {"sequence": [8, 9]}}}}"#, from: #"[3, "x", 4]"#, to: "[1, 8, 9]")
  ) { site in
    let fallback = site.arguments[Streams.parameter].inTurn
    return .stage(StageRecipe([.startsChildrenOnce, .recovers], subplans: [fallback]) { Catch(fallback: fallback) })
  }

  let fallback: Plan

  func receive(_ value: Value, _ run: inout StageContext) { run.send(value) }
  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) { if case .failed = ending { run.start(fallback) } }
  func childFinished(_ child: Child, _ run: inout StageContext) { run.end() }
}
