import NeapCore

struct Filter: Stage {
  static let condition = Parameter<StreamExpression>(
    "expression", summary: "The condition. `nil`, `false` and null are false.")

  static let spec = OperatorSpec(
    name: "filter", summary: "Keeps the values for which a condition holds.", parameters: [condition],
    traits: .perRecord, example: Example(#"{"filter": "value % 2 == 0"}"#, from: "[1, 2, 3, 4]", to: "[2, 4]")
  ) { Filter(condition: $0[condition]) }

  let condition: StreamExpression

  mutating func receive(_ value: Value, _ run: inout StageContext) throws {
    if try condition.holds(for: value, &run) { run.send(value) }
  }
}
