import Foundation
import Neap
import Testing

@Suite struct BuildingTests {
  @Test func itemsEqualTheirJSONAndRun() throws {
    let built = StreamDefinition(
      name: "A", stream: (1...2).map { StreamItem(value: $0, operators: [.delay(seconds: 1)]) })
    let item = { #"{"value":\#($0),"operators":[{"delay":{"seconds":1}}]}"# } as (Int) -> String
    same(built.json.description, #"{"name":"A","stream":[\#(item(1)),\#(item(2))]}"#)
    let short =
      #"{"neap": 1, "operators": [], "name": "A", "stream": [{"value": 1, "operators": [{"delay": 1}]}, \#(item(2))]}"#
    same(built, try StreamDefinition(json: short, registry: .standard))
    same(try built.run(), [1, 2])
  }

  @Test func settingsAreTheOtherKeys() throws {
    let built = StreamDefinition(
      operators: [.delay(seconds: 1)], settings: ["time": ["field": "t"], "onError": "skip"])
    let json = #"{"time": {"field": "t"}, "onError": "skip", "operators": [{"delay": 1}]}"#
    same(built, try StreamDefinition(json: json, registry: .standard))
    same(try built.run([["t": 1], ["t": 0], ["t": 2]]), [["t": 1], ["t": 2]])
    #expect(throws: DefinitionError.self) { try StreamDefinition(settings: ["onEror": "skip"]).check() }
    #expect(throws: DefinitionError.self) { try StreamDefinition(name: "a", settings: ["name": "b"]).check() }
  }

  @Test func onlyAFilesURLIsLoaded() throws {
    let url = try #require(URL(string: "https://example.org/dev/null"))
    let error = #expect(throws: DefinitionError.self) { try StreamDefinition(contentsOf: url, registry: .standard) }
    #expect(error?.description.contains("HubDefinition") == true)
  }

  @Test func everyShorthandEqualsItsJSON() throws {
    let identity = "return function(value) return value end"
    let cases: [(StreamOperator, String)] = [
      (.delay(seconds: 0.5), #"{"delay": 0.5}"#), (.debounce(seconds: 2), #"{"debounce": 2}"#),
      (.throttle(seconds: 2), #"{"throttle": 2}"#), (.timeout(seconds: 2), #"{"timeout": 2.0}"#),
      (.map("value"), #"{"map": "value"}"#), (.filter("true"), #"{"filter": "true"}"#),
      (.scan("acc"), #"{"scan": "acc"}"#), (.reduce("acc"), #"{"reduce": {"expression": "acc", "initialValue": 0}}"#),
      (.removeDuplicates(), #"{"removeDuplicates": null}"#), (.prefix(2), #"{"prefix": 2}"#),
      (.replaceError(with: .null), #"{"replaceError": null}"#), (.retry(2), #"{"retry": 2}"#),
      (.groupBy(key: "1", operators: [.prefix(1)]), #"{"groupBy": {"key": "1", "operators": [{"prefix": 1}]}}"#),
      (.window(seconds: 2), #"{"window": {"seconds": 2, "operators": [{"collect": null}]}}"#),
      (.lua(code: identity), #"{"lua": {"code": "\#(identity)"}}"#),
      (.named("select", ["fields": ["a"]]), #"{"select": "a"}"#),
      (.named("zip", [["source": ["just": ["value": 1]]]]), #"{"zip": {"with": {"source": {"just": 1}}}}"#),
    ]
    for (step, json) in cases {
      let built = StreamDefinition(operators: [step])
      try built.check()
      same(built, try pipeline(json))
      same(built == StreamDefinition(operators: [step, step]), false)
    }
    same(
      try pipeline(#"{"throttle": 2}"#) == StreamDefinition(operators: [.throttle(seconds: 2, latest: false)]), false)
  }

  @Test func aMistakeIsThrownWhenItIsRun() {
    let cases: [(StreamDefinition, String)] = [
      (StreamDefinition(operators: [.named("dely")]), "change it to 'delay'"),
      (StreamDefinition(operators: [.delay(seconds: -1)]), "cannot be negative"),
      (StreamDefinition(operators: [.delay(seconds: .nan)]), "NaN"),
      (StreamDefinition(stream: [StreamItem(value: Double.infinity)]), "JSON has no inf"),
      (StreamDefinition(stream: [], source: ["just": 1]), "not both"),
      (StreamDefinition(operators: [.lua(script: "outside.lua")]), "is not allowed"),
    ]
    for (definition, expected) in cases {
      let error = #expect(throws: DefinitionError.self) { try definition.run([1], as: Int.self) }
      #expect(error?.description.contains(expected) == true)
    }
  }

  @Test func aSwiftPackHasAVersionAndHidesItsNamesake() throws {
    var registry = Registry.standard
    let half = OperatorSpec.transforming(name: "stats.half", summary: "Halves.") { (number: Double, _) in number / 2 }
    registry.register(pack: "stats", version: "2.1.0", operators: [half])
    func outcome(_ range: String, _ name: String) -> String {
      let json = #"{"packs": {"stats": "\#(range)"}, "operators": [{"\#(name)": {}}]}"#
      return message { try StreamDefinition(json: json, registry: registry).run([3], as: Double.self) }
    }
    same(outcome("^2", "stats.half"), "no error, but [1.5]")
    same(outcome("^1", "stats.half").contains("stats ^1 is required, but this program has version 2.1.0"), true)
    same(outcome("^2", "stats.ewma").contains("no operator is named 'stats.ewma'"), true)
  }

  @Test func aBundledPacksShortFormIsSpelledOut() throws {
    let built = StreamDefinition(operators: [.named("stats.ewma", ["alpha": 0.5])])
    same(built, try pipeline(#"{"stats.ewma": 0.5}"#))
    same(try built.run([2, 4]), [2.0, 3.0])
  }

  @Test func closuresAreOperatorsAndFunctions() throws {
    let step = Parameter<Int>("step", summary: "What to add.")
    var registry = Registry.standard
    registry.register(operator: "odd") { (number: Int) in number % 2 == 1 ? number : nil }
    registry.register(
      .transforming(name: "add", summary: "Adds.", parameters: [step]) { (number: Int, given) in number + given[step] })
    registry.register(function: "square") { Value(try $0[0].requireInteger() * $0[0].requireInteger()) }
    let definition = try pipeline(#"{"odd": {}}, {"add": 10}, {"map": "host.square(value)"}"#, registry: registry)
    same(try definition.run(1...3), [121, 169])
    same(
      message { try definition.run(["x"], as: Int.self) },
      #"input:1: odd at operators[0]: cannot decode Int: expected an integer, found "x""#)
  }
}
