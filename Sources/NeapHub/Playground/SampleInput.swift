import NeapCore

/// What a user has typed to try a definition on: a value a line, one a second. A line that is not JSON is a string.
struct SampleInput: Source, Sendable {
  private let values: [Value]
  private var sent = 0

  init(_ text: String, limit: Int) {
    values = text.split(maxSplits: limit, whereSeparator: \.isNewline).prefix(limit).map {
      (try? Value(json: String($0))) ?? Value(String($0))
    }
  }

  var isEmpty: Bool { values.isEmpty }

  mutating func next(_ run: inout SourceContext) -> SourceAnswer {
    guard sent < values.count else { return .finished }
    let due = StreamTime.seconds(Double(sent + 1))
    guard due <= run.now else { return .wait(until: due) }
    sent += 1
    run.setOrigin(input: "sample", line: sent)
    return .value(values[sent - 1])
  }
}
