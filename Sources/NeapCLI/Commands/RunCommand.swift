import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

enum RunCommand {
  static let clock = Flag("clock", "CLOCK", summary: "real (the default), or virtual.", choices: ["real", "virtual"])
  static let timeline = Flag("timeline", summary: "Writes each value with its time, and then the ending.")
  static let input = Flag("input", "NAME=FILE", summary: "Supplies a named input.", isRepeatable: true)

  /// Also those of `neap do`.
  static let flags = [clock, timeline, input] + Loading.flags

  static let command = Command(
    "run", "DEFINITION [INPUT…]", summary: "Runs a definition on files, or on standard input.", flags: flags
  ) { invocation in
    guard let path = invocation.operands.first else { throw UsageError("name a definition") }
    let definition = try StreamDefinition(path: path, options: Loading.options(invocation))
    return try run(definition, on: Array(invocation.operands.dropFirst()), invocation)
  }

  static func run(_ definition: StreamDefinition, on paths: [String], _ invocation: Invocation) throws -> ExitStatus {
    var options = RunOptions(clock: try invocation.choice(clock) == "virtual" ? .virtual : .real)
    options.policy = definition.context.options.policy
    options.log = Terminal.standardError.report
    options.inputs = try invocation.pairs(input).mapValues {
      .reading(paths: [$0], options: ReadingOptions(), progress: nil)
    }
    options.inputs[""] = .reading(paths: paths.isEmpty ? ["-"] : paths, options: ReadingOptions(), progress: nil)
    let run = try Run(paths.isEmpty ? definition.plan() : definition.plan().onMainInput, options: options)
    let writer = RecordWriter(format: .jsonl, descriptor: STDOUT_FILENO, name: "standard output")
    let showsTime = invocation.has(timeline)
    let ending = try run.drain { try writer.write(showsTime ? ["at": run.timelineTime.value, "value": $0] : $0) }
    if showsTime { try writer.write(ending.timelineEvent(at: run.timelineTime)) }
    try writer.finish()
    if run.skippedCount > 0 { Terminal.standardError.write(line: "skipped \(run.skippedCount) records") }
    if let failure = ending.failure { throw failure }
    return .success
  }
}
