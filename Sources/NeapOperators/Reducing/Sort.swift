import NeapCore

struct Sort: EngineKeptStage {
  static let key = Parameter<StreamExpression?>("key", summary: "What to sort by, if not the whole value.")
  static let descending = Parameter<Bool>("descending", summary: "Puts the greatest first.", default: false)

  static let spec = OperatorSpec(
    name: "sort", summary: "Emits all the values in order at finish.",
    details:
      "The order is null, false, true, numbers, strings by bytes, arrays, objects. Equal values keep their order.",
    parameters: [key, descending], traits: [], example: Example(#"{"sort": {}}"#, from: "[3, 1, 2]", to: "[1, 2, 3]")
  ) { Sort(key: $0[key], isDescending: $0[descending]) }

  private static let keyQueue = 1

  let key: StreamExpression?
  let isDescending: Bool

  func receive(_ value: Value, _ run: inout StageContext) throws {
    let key = try key?.result(for: value, &run) ?? value
    run.hold(key, in: Self.keyQueue)
    run.hold(value)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    guard case .finished = ending else { return }
    let (keys, values) = (run.takeAll(from: Self.keyQueue).map(\.value), run.takeAll())
    for index in keys.sortedIndices(descending: isDescending) { run.send(values[index]) }
  }
}
