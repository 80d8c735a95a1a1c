import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

/// The files that a command line gives to a definition, and how they are read.
struct Inputs {
  static let input = Flag("input", "NAME=FILE", summary: "Supplies a named input.", isRepeatable: true)
  static let flags = [input] + ReadingOptions.settings.map(Flag.init)

  let reading: ReadingOptions
  /// Of the main input.
  let progress = ReadProgress()
  private let paths: [String]
  private let named: [String: String]

  init(_ paths: [String], _ invocation: Invocation) throws {
    self.paths = paths
    named = try invocation.pairs(Self.input)
    reading = try invocation.applying(ReadingOptions.settings, to: ReadingOptions())
    guard paths.isEmpty || !invocation.has(Loading.from) else {
      throw UsageError("both --from and \(paths[0]) would be the input", fix: "remove one")
    }
  }

  /// The definition's pipeline. Files on the command line take the place of its own stream or source.
  func plan(of definition: StreamDefinition) throws -> Plan {
    try paths.isEmpty ? definition.plan() : definition.plan().onMainInput
  }

  /// What it takes to run the definition on these inputs, with its messages on standard error.
  func runOptions(for definition: StreamDefinition, clock: ClockKind) -> RunOptions {
    var options = RunOptions(clock: clock)
    options.policy = definition.context.options.policy
    options.log = Terminal.standardError.report
    options.follows = reading.follows
    options.inputs = named.mapValues { .reading(paths: [$0], options: reading) }
    options.inputs[""] = .reading(paths: paths(named: ""), options: reading, progress: progress)
    return options
  }

  /// The files that the plan reads from among these. `-` is standard input.
  func paths(readBy plan: Plan) -> [String] { plan.inputNames.flatMap(paths(named:)) }

  /// Refuses an input that the plan would never read, and standard input in two places.
  func checkUse(by plan: Plan) throws(UsageError) {
    let wanted = plan.inputNames
    if let name = named.keys.sorted().first(where: { !wanted.contains($0) }) {
      let nearest = nearestName(to: name, among: wanted.filter { !$0.isEmpty })
      throw UsageError(
        "the definition reads no input named '\(name)'",
        fix: nearest.map { "change it to '\($0)'" } ?? "remove that --input")
    }
    if paths(readBy: plan).count(where: { $0 == "-" }) > 1 {
      throw UsageError("standard input can be read only once", fix: "supply the other inputs from files")
    }
  }

  /// Finds a missing file before any work is done, or any output replaced.
  func checkPresence(for plan: Plan) throws(SystemError) {
    for path in paths(readBy: plan) where path != "-" && !reading.follows && access(path, R_OK) != 0 {
      throw SystemError("cannot read \(path)")
    }
  }

  private func paths(named name: String) -> [String] {
    name.isEmpty ? (paths.isEmpty ? ["-"] : paths) : named[name].map { [$0] } ?? []
  }
}
