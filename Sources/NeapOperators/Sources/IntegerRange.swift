import NeapCore

struct IntegerRange: Source {
  static let from = Parameter<Int>("from", summary: "The first.")
  static let to = Parameter<Int>("to", summary: "The last. If it is less than `from`, there are none.")

  static let spec = SourceSpec(
    name: "range", summary: "Integers, counting up.", parameters: [from, to],
    example: Example(#"{"range": {"from": 1, "to": 3}}"#, to: "[1, 2, 3]")
  ) { IntegerRange(upcoming: $0[from], last: $0[to]) }

  var upcoming: Int?
  let last: Int

  mutating func next(_ run: inout SourceContext) -> SourceAnswer {
    guard let number = upcoming, number <= last else { return .finished }
    upcoming = number < last ? number + 1 : nil
    return .value(Value(number))
  }

  func saved() -> Snapshot { Snapshot(upcoming.map { Value($0) } ?? .null) }
  mutating func restore(_ saved: Snapshot) { upcoming = saved.value.int }
}
