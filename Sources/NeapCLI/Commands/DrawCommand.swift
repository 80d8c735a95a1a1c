import Neap
import NeapCommandLine
import NeapDiagram

enum DrawCommand {
  static let format = Flag(
    "output-format", "FORMAT",
    summary: "text, svg or json. By default the output's extension tells, or else it is text.",
    choices: ["text", "svg", "json"])
  static let until = Flag("until", "SECONDS", summary: "Cuts the stream that long after its start.")
  static let limit = Flag(
    "limit", "N", summary: "Cuts the stream when a lane has that many values (50, or 1000 with --until).")
  static let clock = Flag("clock", "CLOCK", summary: "virtual (the default), or real.", choices: ["real", "virtual"])

  static let command = Command(
    "draw", "DEFINITION [INPUT…]", summary: "Draws a marble diagram, with a lane for each input and stage.",
    flags: [Outputs.output, format, until, limit, clock] + Inputs.flags.filter { $0.name != "follow" } + Loading.flags
  ) { invocation in
    guard let path = invocation.operands.first else { throw UsageError("name a definition") }
    try invocation.checkNoFlagTrails()
    let output = try invocation.path(Outputs.output) ?? "-"
    let format = try invocation.choice(format).flatMap(PictureFormat.init(rawValue:)) ?? PictureFormat(path: output)
    let until = try invocation.seconds(until)
    let limit = try invocation.integer(limit, in: 1...10_000) ?? (until == nil ? 50 : 1000)

    let definition = try StreamDefinition(path: path, options: Loading.options(invocation))
    let inputs = try Inputs(Array(invocation.operands.dropFirst()), invocation)
    let plan = try inputs.plan(of: definition)
    try inputs.checkUse(by: plan)
    try inputs.checkPresence(for: plan)
    var check = OverwriteCheck(reading: definition, inputs.paths(readBy: plan))
    try check.willWrite(output, as: output == "-" ? "standard output" : "--output \(output)")

    let options = inputs.runOptions(for: definition, clock: try invocation.choice(clock) == "real" ? .real : .virtual)
    let waker = Waker()
    let alarm = try Alarm(waking: waker, everyMilliseconds: 1000)
    let extent = Diagram.Extent(limit: limit, until: until) { alarm.isInterrupted }
    var diagram = try Diagram(running: plan, options: options, extent: extent, waker: waker)
    diagram.title = definition.name
    let file = try OutputFile(output, .staged)
    switch format {
    case .text: try file.write(diagram.text(columns: file.terminal.columns, hasColour: file.terminal.hasColour))
    case .svg: try file.write(diagram.svg)
    case .json: try file.write("\(diagram.json)\n")
    }
    try file.commit()
    if diagram.cut != nil, !alarm.isInterrupted {
      Terminal.standardError.write(line: "the diagram is cut; --limit and --until say where")
    }
    if let failure = diagram.failure { throw failure }
    return .success
  }
}
