import Foundation
import Neap
import Testing

@Suite struct RunningTests {
  @Test func runTakesNoTimeAndReadsNoMoreThanItNeeds() throws {
    same(try pipeline(#"{"map": "value * 2"}, {"delay": 86400}"#).run([1, 2, 3]), [2, 4, 6])
    same(try pipeline(#"{"prefix": 2}"#).run(1...), [1, 2])
  }

  @Test func anInputReplacesTheDefinitionsOwn() throws {
    let definition = StreamDefinition(source: ["just": 7], operators: [.map("-value")])
    same(try [definition.run(), definition.run([1])], [[-7], [-1]])
    same(message { try pipeline("").run(as: Int.self) }.contains("input was not supplied"), true)
  }

  @Test func namedInputs() throws {
    let zipped = try pipeline(#"{"zip": {"with": {"source": {"input": "other"}}}}"#)
    let values = zipped.values(from: StreamInput([1, 2])).input(StreamInput(["a", "b"]), named: "other")
    same(try values.run(), [[1, "a"], [2, "b"]])
  }

  @Test func aFailureHasItsKindAndPlaces() throws {
    let failure = try #require(throws: StreamFailure.self) {
      try pipeline(#"{"modulus": 2}"#).run([1, 1.5], as: Int.self)
    }
    same("\(failure.kind) \(failure)", "badRecord input:2: modulus at operators[0]: expected an integer, found 1.5")
    same((failure as any Error).localizedDescription, failure.description)
    let unfit = try #require(throws: StreamFailure.self) { try pipeline("").run([1, 1.5], as: Int.self) }
    same("\(unfit.kind) \(unfit)", "invalidDecoding input:2: cannot decode Int: expected an integer, found 1.5")
  }

  @Test func badRecordsAndLogsGoToTheHandlers() throws {
    let heard = Log<String>()
    let script = "return function(value) print('saw', value); assert(value ~= 2, 'no'); return value end"
    let values = StreamDefinition(operators: [.lua(code: script)])
      .values(from: StreamInput([.nan, 2, 3.5, 4]), as: Int.self)
      .skippingBadRecords()
      .onSkip { heard.add("\($0.kind) \($0.line ?? 0)") }
      .onLog { heard.add($0.sender) }
    same(try values.run(), [4])
    same(heard.entries, ["badRecord 1", "lua", "badRecord 2", "lua", "invalidDecoding 3", "lua"])
  }

  @Test func thePolicyLimitsScripts() throws {
    var policy = Policy.default
    policy.scriptTimeout = .milliseconds(20)
    let endless = StreamDefinition(operators: [.lua(code: "return function() while true do end end")], policy: policy)
    same(#expect(throws: StreamFailure.self) { try endless.run([1], as: Int.self) }?.kind, .limit)
  }

  @Test(arguments: ["return f", "f()"]) func aSmallStackIsEnoughToLoadAndRun(ending: String) async throws {
    let script = "local function f() return (string.gsub('a', '.', f)) end; \(ending)"
    let outcome = Log<String>()
    let thread = Thread {
      outcome.add(message { try StreamDefinition(operators: [.lua(code: script)]).run([1], as: Int.self) })
    }
    thread.stackSize = 128 << 10
    thread.start()
    same(try await outcome.awaiting(1).map { $0.contains("overflow") }, [true])
  }
}
