import NeapCore
import NeapDiagram
import NeapPacks

extension ChildJob {
  /// Runs a bundle on the virtual clock, and gives its lanes and log, or its problems.
  static let preview = ChildJob(name: "preview", seconds: 3, memory: 384 << 20) { try PreviewRequest($0).answer() }
}

struct PreviewRequest {
  private static let valueLimit = 100
  private static let logLimit = 50

  private let bundle: DefinitionBundle
  private let sample: SampleInput

  init(_ json: Value) throws(Refusal) {
    do { bundle = try DefinitionBundle(json: json) } catch { throw Refusal(400, String(describing: error)) }
    guard let text = (json["sample"] ?? "").string else { throw Refusal(400, "'sample' must be a text") }
    // One more than is drawn, so that the diagram says that it is cut.
    sample = SampleInput(text, limit: Self.valueLimit + 1)
  }

  fileprivate func answer() -> Value {
    var log: [Value] = []
    do {
      let diagram = try diagram { message in
        if log.count < Self.logLimit { log.append(Value(String(message.description.prefix(500)))) }
      }
      let problem = diagram.failure.flatMap { problemInScript($0.message, path: $0.path) }
      return ["diagram": diagram.json, "problems": Value(problem.map { [$0] } ?? []), "log": Value(log)]
    } catch {
      let problems = DefinitionError(error).problems.map(json(for:))
      return ["problems": Value(problems), "log": []]
    }
  }

  private func diagram(log: @escaping (LogMessage) -> Void) throws -> Diagram {
    var options = RunOptions(clock: .virtual)
    options.policy.scriptMemory = 64 << 20
    options.log = log
    let registry = sample.isEmpty ? Hub.registry : Hub.registry.withoutOutsideSources
    var plan = try bundle.load(options: LoadOptions(registry: registry, policy: options.policy)).plan()
    if !sample.isEmpty { plan = plan.onMainInput }
    for name in plan.inputNames { options.inputs[name] = SourceRecipe { [sample] in sample } }
    return try Diagram(running: plan, options: options, extent: .init(limit: Self.valueLimit))
  }

  private func json(for problem: DefinitionError.Problem) -> Value {
    guard problem.fix == nil, problem.message.contains(" is not allowed: ") else {
      return problemInScript(problem.message, path: problem.path) ?? problem.json
    }
    let fix: Value = "a preview reaches no file or host, but sample input can stand in for a source"
    return Value(members: (problem.json.members ?? []) + [(key: "fix", value: fix)])
  }

  /// A message that starts with one of the bundle's scripts and a line, as a problem at that line.
  private func problemInScript(_ message: String, path: String?) -> Value? {
    let parts = message.split(separator: ":", maxSplits: 2)
    guard parts.count == 3, bundle.files[String(parts[0])] != nil, let line = Int(parts[1]) else { return nil }
    return [
      "message": Value(String(parts[2].drop { $0 == " " }.prefix(500))), "file": Value(String(parts[0])),
      "line": Value(line), "path": Value(path ?? ""),
    ]
  }
}
