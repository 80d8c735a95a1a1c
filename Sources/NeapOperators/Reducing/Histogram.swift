import NeapCore

struct Histogram: Stage {
  static let key = Parameter<StreamExpression?>("key", summary: "What to count, if not the whole value.")
  static let width = Parameter<Double?>("width", summary: "Counts numbers in bins this wide, by lower edge.")

  static let spec = OperatorSpec(
    name: "histogram", summary: #"Emits one array of `{"key", "count"}` at finish, ordered by key."#,
    details: """
      Bins are as on paper: 0.3 is in the bin 0.3 of width 0.1, and an integer width has integer edges. Keys that are \
      not numbers are counted as they are. Equal keys keep their first spelling.
      """,
    parameters: [key, width], traits: [],
    example: Example(
      #"{"histogram": {}}"#, from: "[2, 1, 2]", to: #"[[{"key": 1, "count": 1}, {"key": 2, "count": 2}]]"#)
  ) { arguments in
    let bins = arguments.entry(width).flatMap { Bins(width: $0.value) }
    guard bins != nil || arguments[width] == nil else { throw arguments.problem(with: width, "must be more than 0") }
    return Histogram(key: arguments[key], bins: bins)
  }

  let key: StreamExpression?
  let bins: Bins?
  var counts: [Value: Int] = [:]

  mutating func receive(_ value: Value, _ run: inout StageContext) throws {
    var key = try key?.result(for: value, &run) ?? value
    if let edge = bins?.edge(of: key) { key = edge }
    guard key.isSound else { throw key.defectFailure }
    if let index = counts.index(forKey: key) { counts.values[index] += 1 } else { counts[key.detached] = 1 }
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) { if case .finished = ending { run.send(table) } }

  private var table: Value {
    let (keys, counts) = (Array(counts.keys), Array(counts.values))
    return ValueBuilder().build { builder in
      builder.array {
        for index in keys.sortedIndices() {
          builder.object {
            builder.add("key", keys[index])
            builder.add("count", Value(counts[index]))
          }
        }
      }
    }
  }

  func saved() -> Snapshot { Snapshot(table, holdsValues: !counts.isEmpty) }

  mutating func restore(_ saved: Snapshot) throws {
    for row in saved.value.parts {
      counts[try row.value.required("key")] = try row.value.required("count").requireInteger()
    }
  }
}
