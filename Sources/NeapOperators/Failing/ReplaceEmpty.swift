import NeapCore

struct ReplaceEmpty: CountingStage {
  static let spec = OperatorSpec(
    name: "replaceEmpty", summary: "Emits a value at finish if there was none.", parameters: [ReplaceError.value],
    traits: [], example: Example(#"{"filter": "value > 9"}, {"replaceEmpty": 0}"#, from: "[1, 2]", to: "[0]")
  ) { ReplaceEmpty(replacement: $0[ReplaceError.value]) }

  let replacement: Value
  var count = 0

  mutating func receive(_ value: Value, _ run: inout StageContext) {
    count += 1
    run.send(value)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .finished = ending, count == 0 { run.send(replacement) }
  }
}
