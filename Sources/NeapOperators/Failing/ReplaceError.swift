import NeapCore

struct ReplaceError: EngineKeptStage {
  static let value = Parameter<Value>("value", summary: "What to emit.")

  static let spec = OperatorSpec(
    name: "replaceError", summary: "Emits a value in place of a failure, and finishes.", parameters: [value],
    traits: .recovers,
    example: Example(#"{"modulus": 2}, {"replaceError": -1}"#, from: #"[3, "x", 4]"#, to: "[1, -1]")
  ) { ReplaceError(replacement: $0[value]) }

  let replacement: Value

  func receive(_ value: Value, _ run: inout StageContext) { run.send(value) }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .failed = ending { run.send(replacement) }
    run.end()
  }
}
