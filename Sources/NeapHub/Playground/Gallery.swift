import NeapCore
import NeapPacks

/// The definitions that a new hub starts with: two serial streams, and an operator each on those.
enum Gallery {
  static func bundles() throws -> [(name: String, bundle: DefinitionBundle)] {
    try [
      exhibit("serial-a", "Four numbers, one a second."),
      exhibit("serial-b", "Four letters, one every two seconds.", stream: letters()),
      exhibit("filter", "Lets through the values for which a condition holds.", #"{"filter": "value ~= 3"}"#),
      exhibit("drop", "Leaves out the first values.", #"{"dropFirst": 2}"#),
      exhibit("map", "Replaces each value with the result of an expression.", #"{"map": "value * 2"}"#),
      exhibit("scan", "Keeps a running total.", #"{"scan": "acc + value"}"#),
      exhibit("merge", "Two streams become one, each value at its own time.", join("merge", letters(every: 1.3))),
      exhibit("flatMap", "Each number starts the letters anew.", join("flatMap", letters(count: 2, every: 1.3))),
      exhibit("append", "The letters start when the numbers have finished.", join("append", letters())),
      exhibit("zip", "Pairs first with first, second with second.", join("zip", letters())),
      exhibit("combineLatest", "Pairs the latest of each stream.", join("combineLatest", letters(every: 1.3))),
      exhibit("modulus", "The remainder of each number.", #"{"modulus": 3}"#),
      exhibit(
        "histogram", "Counts how often each value came.", #"{"histogram": {}}"#, stream: items([2, 1, 2, 3, 2, 1])),
      exhibit(
        "lua", "An operator of your own. Its script is under Code.",
        #"{"lua": {"script": "tide.lua", "with": {"least": 1}}}"#, stream: items([1, 3, 6, 4, 2, 5]),
        files: ["tide.lua": tide]),
    ]
  }

  private static let tide = """
    return {
      summary = "Tells when levels turn.",
      parameters = {
        { name = "least", type = "number", default = 0 },
      },
      on_value = function(level, ctx)
        local state = ctx.state
        local change = level - (state.level or level)
        state.level = level
        if math.abs(change) < ctx.params.least then
          return
        end
        local tide = change > 0 and "flood" or "ebb"
        if tide ~= state.tide then
          state.tide = tide
          ctx.emit(tide)
        end
      end,
    }

    """

  private static func exhibit(
    _ name: String, _ description: String, _ use: String? = nil, stream: [String] = items([1, 2, 3, 4]),
    files: [String: String] = [:]
  ) throws -> (name: String, bundle: DefinitionBundle) {
    let operators = use.map { [#""operators": \#(list([$0]))"#] } ?? []
    let members = [#""description": \#(Value(description))"#, #""stream": \#(list(stream))"#] + operators
    var files = files
    files[DefinitionBundle.defaultPath] = list(members, between: "{", "}") + "\n"
    return (name, try DefinitionBundle(files: files.mapValues { Array($0.utf8) }))
  }

  private static func items(_ values: [Value], every seconds: Value = 1) -> [String] {
    values.map { #"{"value": \#($0), "operators": [{"delay": \#(seconds)}]}"# }
  }

  private static func letters(count: Int = 4, every seconds: Value = 2) -> [String] {
    items(["A", "B", "C", "D"].prefix(count).map { Value($0 as String) }, every: seconds)
  }

  private static func join(_ name: String, _ stream: [String]) -> String {
    #"{"\#(name)": {"with": {"stream": \#(list(stream))}}}"#
  }

  /// One part a line, indented.
  private static func list(_ parts: [String], between opener: String = "[", _ closer: String = "]") -> String {
    let lines = parts.joined(separator: ",\n").split(separator: "\n").map { "  \($0)" }
    return ([opener] + lines + [closer]).joined(separator: "\n")
  }
}
