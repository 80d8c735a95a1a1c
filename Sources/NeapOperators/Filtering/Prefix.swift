import NeapCore

struct Prefix: CountingStage {
  static let count = Parameter<Int>("count", summary: "How many values to let through.", min: 0)

  static let spec = OperatorSpec(
    name: "prefix", summary: "Emits the first values, then finishes and stops its input.", parameters: [count],
    traits: [], example: Example(#"{"prefix": 2}"#, from: "[1, 2, 3]", to: "[1, 2]")
  ) { Prefix(limit: $0[count]) }

  static let firstSpec = OperatorSpec(
    name: "first", summary: "Emits the first value, then finishes and stops its input.", traits: [],
    example: Example(#"{"first": {}}"#, from: "[1, 2, 3]", to: "[1]")
  ) { _ in Prefix(limit: 1) }

  let limit: Int
  var count = 0

  func start(_ run: inout StageContext) { if limit == 0 { run.end() } }

  mutating func receive(_ value: Value, _ run: inout StageContext) {
    if count < limit { run.send(value) }
    count += 1
    if count >= limit { run.end() }
  }
}
