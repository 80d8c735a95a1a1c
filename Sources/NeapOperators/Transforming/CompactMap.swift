import NeapCore

struct CompactMap: Stage {
  static let expression = Parameter<StreamExpression>("expression", summary: "The result.")

  static let spec = OperatorSpec(
    name: "compactMap", summary: "Replaces each value with the result of an expression, unless that is `nil` or null.",
    parameters: [expression], traits: .perRecord,
    example: Example(#"{"compactMap": "tonumber(value)"}"#, from: #"["1", "x", "3"]"#, to: "[1, 3]")
  ) { CompactMap(expression: $0[expression]) }

  let expression: StreamExpression

  func receive(_ value: Value, _ run: inout StageContext) throws {
    if let result = try expression.evaluate(value, &run), !result.isNull { run.send(result) }
  }
}
