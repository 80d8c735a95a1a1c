import NeapCore

struct Map: Stage {
  static let expression = Parameter<StreamExpression?>("expression", summary: "The result; `nil` is null.")
  static let fields = Parameter<Named<StreamExpression>?>(
    "fields", summary: "Instead of `expression`: the fields of an object, in order.")

  static let spec = OperatorSpec(
    name: "map", summary: "Replaces each value with the result of an expression.", parameters: [expression, fields],
    traits: .perRecord, example: Example(#"{"map": "value * 2"}"#, from: "[1, 2, 3]", to: "[2, 4, 6]")
  ) { arguments -> any Stage in
    switch (arguments[expression], arguments[fields]) {
    case (let expression?, nil): Map(expression: expression)
    case (nil, let fields?): MapToFields(fields: fields.members.map { (Array($0.name.utf8), $0.element) })
    default: throw ExpressionProblem("map takes either 'expression' or 'fields'", fix: "give one of them")
    }
  }

  let expression: StreamExpression

  mutating func receive(_ value: Value, _ run: inout StageContext) throws {
    run.send(try expression.evaluate(value, &run) ?? .null)
  }
}

private struct MapToFields: Stage {
  let fields: [(key: [UInt8], expression: StreamExpression)]

  func receive(_ value: Value, _ run: inout StageContext) throws {
    let record = try run.builder.build { builder in
      try builder.object {
        for (key, expression) in fields {
          key.withUnsafeBufferPointer(builder.key(utf8:))
          builder.add(try expression.evaluate(value, &run) ?? .null)
        }
      }
    }
    run.send(record)
  }
}
