import Foundation
import Neap
import Testing

@Suite struct FoundationCoderTests {
  let text = #"{"source": {"countdown": 3}, "name": "Launch", "operators": [{"tally": {"factor": 10}}, {"delay": 1}]}"#
  var registry = Registry.standard

  init() {
    registry.register(Tally.spec)
    registry.register(Countdown.spec)
  }

  func decode(_ json: some DataProtocol, with registry: Registry?) throws -> StreamDefinition {
    let decoder = JSONDecoder()
    decoder.userInfo[.neapRegistry] = registry
    return try decoder.decode(StreamDefinition.self, from: Data(json))
  }

  func problem(decoding json: String, with registry: Registry?) -> String? {
    #expect(throws: DefinitionError.self) { try decode(Data(json.utf8), with: registry) }?.description
  }

  @Test func aHostsOperatorAndSourceMakeTheRoundTrip() throws {
    let first = try decode(Data(text.utf8), with: registry)
    let second = try decode(JSONEncoder().encode(first), with: registry)
    #expect([first, second] == [try StreamDefinition(json: text, registry: registry), first])
    #expect(try second.run() == [30, 50, 60])
  }

  @Test func theyMakeItThroughAPropertyListToo() throws {
    let decoder = PropertyListDecoder()
    decoder.userInfo[.neapRegistry] = registry
    let list = try PropertyListEncoder().encode([StreamDefinition(json: text, registry: registry)])
    #expect(try decoder.decode([StreamDefinition].self, from: list).map { try $0.run() } == [[30, 50, 60]])
  }

  @Test func problemsSayWhatToDo() {
    #expect(problem(decoding: text, with: nil)?.contains("decoder.userInfo[.neapRegistry]") == true)
    #expect(problem(decoding: text, with: .standard)?.contains("no source is named 'countdown'") == true)
    let typo = "error: no operator is named 'taly'\n  at: operators[0].taly\n  fix: change it to 'tally'"
    #expect(problem(decoding: #"{"operators": [{"taly": 2}]}"#, with: registry) == typo)
  }

  @Test func aHostsNameReplacesABuiltInOnlyInItsRegistry() throws {
    var own = Registry.standard
    own.register(operator: "count") { (text: String) in text.count }
    let results: [[Int]] = try [own, .standard].map {
      try StreamDefinition(operators: [.named("count")], registry: $0).run(["tide"])
    }
    #expect(results == [[4], [1]])
  }
}
