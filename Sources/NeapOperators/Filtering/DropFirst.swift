import NeapCore

struct DropFirst: CountingStage {
  static let count = Parameter<Int>("count", summary: "How many values to drop.", default: 1, min: 0)

  static let spec = OperatorSpec(
    name: "dropFirst", summary: "Drops the first values.", parameters: [count], traits: [],
    example: Example(#"{"dropFirst": 2}"#, from: "[1, 2, 3, 4]", to: "[3, 4]")
  ) { DropFirst(limit: $0[count]) }

  let limit: Int
  var count = 0

  mutating func receive(_ value: Value, _ run: inout StageContext) {
    if count < limit { count += 1 } else { run.send(value) }
  }
}
