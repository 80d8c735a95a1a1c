import NeapCore

struct DropWhile: CountingStage {
  static let spec = OperatorSpec(
    name: "dropWhile", summary: "Drops values until a condition first fails.", parameters: [Filter.condition],
    traits: [], example: Example(#"{"dropWhile": "value < 3"}"#, from: "[1, 2, 3, 1]", to: "[3, 1]")
  ) { DropWhile(condition: $0[Filter.condition]) }

  let condition: StreamExpression
  var count = 0

  mutating func receive(_ value: Value, _ run: inout StageContext) throws {
    guard try count > 0 || !condition.holds(for: value, &run) else { return }
    count += 1
    run.send(value)
  }
}
