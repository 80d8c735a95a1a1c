import NeapCore

struct Count: CountingStage, TallyingStage {
  static let spec = OperatorSpec(
    name: "count", summary: "Emits the number of values at finish.", declarations: [],
    example: Example(#"{"count": {}}"#, from: #"["a", "b", "c"]"#, to: "[3]")
  ) { _ in .stage(Count().recipe) }

  var count = 0

  mutating func receive(_ value: Value, _ run: inout StageContext) { count += 1 }

  func key(of value: Value, _ run: inout StageContext) -> Value { .null }
  mutating func add(_ more: Int, of key: Value) { count += more }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .finished = ending { run.send(Value(count)) }
  }

  func saved() -> Snapshot { Snapshot(Value(count), holdsValues: count > 0) }
}
