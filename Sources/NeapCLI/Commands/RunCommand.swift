import Neap
import NeapCommandLine

enum RunCommand {
  /// Also those of `neap do`.
  static let flags = Inputs.flags + Outputs.flags + Loading.flags + Launch.flags

  static let command = Command(
    "run", "DEFINITION [INPUT…]", summary: "Runs a definition on files, or on standard input.",
    details: "The inputs are read in order, in place of the definition's own stream or source. - is standard input.",
    flags: flags
  ) { invocation in
    guard let path = invocation.operands.first else { throw UsageError("name a definition") }
    let supply = try DefinitionFiles(path: path) { try Loading.options(invocation) }
    return try run(from: supply, on: Array(invocation.operands.dropFirst()), invocation)
  }

  static func run(_ definition: StreamDefinition, on paths: [String], _ invocation: Invocation) throws -> ExitStatus {
    try run(from: DefinitionFiles(definition), on: paths, invocation)
  }

  static func run(from supply: any DefinitionSupply, on paths: [String], _ invocation: Invocation) throws -> ExitStatus
  {
    try Launch(supply, on: paths, invocation).driver()?.runToEnd()
    return .success
  }
}
