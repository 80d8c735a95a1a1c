import NeapCore
import NeapSystem

/// One case of a `*.test.json` file.
package struct TestCase {
  private static let ownKeys = ["params", "input", "inputTimeline", "expect", "expectTimeline"]

  package let name: String
  private let located: Located

  /// The cases in a file. Those inside a pack can read the pack's files and nothing else.
  package static func all(in path: String, pack: PackLocation?, policy: Policy) throws -> [TestCase] {
    let file =
      try pack?.folder(resources: Resources()).file(realPath(path), for: .code) ?? File(named: path, policy: policy)
    let text = try SourceText(file.read(), name: path)
    let whole = Located(text.value, scope: Scope(folder: file.folder, fileName: path, text: text))
    guard whole.raw.kind == .array else { throw whole.mismatch("an array of cases") }
    return try whole.elements().enumerated().map {
      TestCase(name: $1.raw["name"]?.string ?? "case \($0 + 1)", located: $1)
    }
  }

  /// Its line in the file.
  package var line: Int? { DefinitionError.Problem("", at: located).line }

  /// Runs it on the virtual clock.
  ///
  /// - Throws: If the case or its definition is wrong.
  package func run(with options: LoadOptions, log: @escaping (LogMessage) -> Void) throws -> TestResult {
    let fields = try located.fields(among: ["name", "operators", "definition"] + Self.ownKeys)
    func either(_ one: String, _ other: String) throws -> Located? {
      guard fields[one] != nil, let second = fields[other] else { return fields[one] ?? fields[other] }
      throw second.atKey.error("a case has '\(one)' or '\(other)', not both", fix: "remove one")
    }
    guard try either("operators", "definition") != nil else {
      throw located.error("a case needs 'operators' or 'definition'", fix: "say what it tests")
    }
    guard let expectation = try either("expect", "expectTimeline") else {
      throw located.error("a case needs 'expect' or 'expectTimeline'", fix: "say what should come out")
    }
    let expected = try TestEvent.list(expectation, isTimeline: fields["expect"] == nil)
    let input = try either("input", "inputTimeline").map { try TestEvent.list($0, isTimeline: fields["input"] == nil) }

    let plan = try definition(fields, options: options).plan()
    var running = RunOptions(clock: .virtual)
    (running.policy, running.log) = (options.policy, log)
    running.inputs[""] = SourceRecipe { TestInput(events: input?[...] ?? []) }
    return TestResult(of: try Run(input == nil ? plan : plan.onMainInput, options: running), expected: expected)
  }

  private func definition(_ fields: [String: Located], options: LoadOptions) throws -> StreamDefinition {
    var options = options
    for (name, argument) in try fields["params"]?.members() ?? [] { options.parameters[name] = argument.raw }
    guard let definition = fields["definition"] else {
      options.foreignKeys = Self.ownKeys
      return try StreamDefinition(located, options: options)
    }
    guard let path = definition.raw.string else { return try StreamDefinition(definition, options: options) }
    let file = try located.scope.folder.file(path, for: .code)
    return try StreamDefinition(Located(contentsOf: file), identity: file.path, options: options)
  }
}

/// Plays a case's input.
private struct TestInput: Source {
  var events: ArraySlice<TestEvent>

  mutating func next(_ run: inout SourceContext) throws -> SourceAnswer {
    if let time = events.first?.time, time > run.now { return .wait(until: time) }
    run.setOrigin(input: "input", line: events.startIndex + 1)
    switch events.popFirst()?.content {
    case .value(let value): return .value(value)
    case .failed(let message): throw StreamFailure(message)
    case .finished, nil: return .finished
    }
  }
}
