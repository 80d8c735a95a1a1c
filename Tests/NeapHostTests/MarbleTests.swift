import Neap
import NeapTesting
import Testing

/// Emits how many values it has had, and forgets that when it is restored.
private struct Forgetful: Stage {
  var count = 0

  mutating func receive(_ value: Value, _ run: inout StageContext) {
    count += 1
    run.send(Value(count))
  }

  func saved() -> Snapshot { Snapshot() }
  func restore(_ saved: Snapshot) {}
}

@Suite struct MarbleTests {
  @Test func diagramsThatHold() throws {
    try expectMarbles(#"{"delay": {"seconds": 2}}"#, source: "ab--c-|", result: "--ab--c-|")
    try expectMarbles(#"{"map": "value * 2"}, {"prefix": 2}"#, source: "1 - 2 - 3", result: "2 - (4|)")
    try expectMarbles(#"{"timeout": 2}"#, source: "a", result: "a-#")
    try expectMarbles(#"{"replaceError": "z"}"#, source: "a-#", result: "a-(z|)")
    try expectMarbles(#"{"debounce": 2}"#, source: "ab----", result: "---b")
    try expectMarbles(
      #"{"zip": {"with": {"source": {"input": "other"}}}}"#, source: "1-|", result: "-x|", values: ["x": [1, "a"]],
      inputs: ["other": "-a-b"])
    try expectMarbles(StreamDefinition(source: ["timer": 2]), result: "--0-1-")
  }

  @Test func diagramsThatDoNot() {
    let cases = [
      (#"{"delay": 2}"#, "a|", "-a|", "\n  source:   a|\n  expected: -a|\n  actual:   --a|"),
      (#"{"delay": 0.5}"#, "a|", "a|", #"actual:   "a" at 0.5, finish at 1.5"#),
      (#"{"map": "value * 10"}"#, "1", "1", "actual:   10 at 0"),
      (#"{"modulus": 2}"#, "1a", "1|", #"1#\#n  failure:  modulus at operators[0]: expected an integer, found "a""#),
      ("", "a", "a|", "actual:   a"), ("", "a|", "a-", "actual:   a|"), ("", "-", "a", "actual:   nothing"),
      ("", "(a", "a", "has a '(' that is not closed"), ("", "a)", "a", "has a ')' out of place"),
      ("", "a|b", "a|", "goes on after its end"),
    ]
    for (operators, source, result, expected) in cases {
      let complaint = message { try expectMarbles(operators, source: source, result: result) }
      same(String(complaint.suffix(expected.count)), expected)
    }
  }

  @Test(arguments: Registry.standard.specs.map(\.name)) func operatorKeepsTheStageContract(name: String) throws {
    let spec = try #require(Registry.standard.specs.first { $0.name == name })
    try expectExampleHolds(spec)
    try expectDemandIsRespected(spec)
    try expectCancellationLeavesNoTimers(spec)
  }

  @Test func aSourcesExampleIsChecked() throws {
    try expectExampleHolds(#require(Registry.standard.sourceSpecs.first { $0.name == "range" }))
  }

  @Test func aBrokenOperatorIsFoundOut() {
    let cases: [(Example?, String)] = [
      (nil, "'tally' has no example; give its spec one"),
      (Example(#"{"tally": {}}"#, input: [0], output: [2]), "example says\n  expected: [2]\n  actual:   [1]"),
      (Example(#"{"tally": {}}"#, input: [0, 0], output: [1, 2]), "restored\n  expected: [1,2]\n  actual:   [1,1]"),
    ]
    for (example, expected) in cases {
      let spec = OperatorSpec(name: "tally", summary: "Counts.", example: example) { _ in Forgetful() }
      same(String(message { try expectExampleHolds(spec) }.suffix(expected.count)), expected)
    }
  }
}
