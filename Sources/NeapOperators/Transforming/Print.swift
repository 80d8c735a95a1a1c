import NeapCore

struct Print: Stage {
  static let prefix = Parameter<String?>("prefix", summary: "Goes before each message.")

  static let spec = OperatorSpec(
    name: "print", summary: "Logs every value and the ending, and passes them on.", parameters: [prefix],
    traits: .stateless, splitting: Splitting(.anywhere),
    example: Example(#"{"print": "seen"}"#, from: "[1, 2]", to: "[1, 2]")
  ) { Print(prefix: $0[prefix].map { $0 + ": " } ?? "") }

  let prefix: String

  func receive(_ value: Value, _ run: inout StageContext) {
    run.log(prefix + value.description)
    run.send(value)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    run.log(prefix + (ending.failure.map { "failed: \($0)" } ?? "finished"))
  }
}
