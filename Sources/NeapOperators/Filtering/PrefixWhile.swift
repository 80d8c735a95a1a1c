import NeapCore

struct PrefixWhile: EngineKeptStage {
  static let spec = OperatorSpec(
    name: "prefixWhile", summary: "Emits values until a condition first fails, then finishes and stops its input.",
    parameters: [Filter.condition], traits: [],
    example: Example(#"{"prefixWhile": "value < 3"}"#, from: "[1, 2, 3, 1]", to: "[1, 2]")
  ) { PrefixWhile(condition: $0[Filter.condition]) }

  let condition: StreamExpression

  func receive(_ value: Value, _ run: inout StageContext) throws {
    if try condition.holds(for: value, &run) { run.send(value) } else { run.end() }
  }
}
