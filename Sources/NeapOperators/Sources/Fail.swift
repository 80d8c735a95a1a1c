import NeapCore

struct Fail: Source {
  static let message = Parameter<String>("message", summary: "Why.")

  static let spec = SourceSpec(
    name: "fail", summary: "Fails at once.", parameters: [message], example: Example(#"{"fail": "no tide"}"#, to: "[]")
  ) { Fail(message: $0[message]) }

  let message: String

  func next(_ run: inout SourceContext) throws -> SourceAnswer { throw StreamFailure(message) }
  func saved() -> Snapshot { Snapshot() }
  func restore(_ saved: Snapshot) {}
}
