import Neap
import NeapCommandLine

enum CheckCommand {
  static let command = Command(
    "check", "DEFINITION…", summary: "Loads definitions and reports every problem, running nothing.",
    details: "In a file that holds an array of definitions, each is checked unless --pick chooses one.",
    flags: Loading.flags
  ) { invocation in
    guard !invocation.operands.isEmpty else { throw UsageError("name a definition") }
    let options = try Loading.options(invocation)
    var status = ExitStatus.success
    for path in invocation.operands {
      let problems = StreamDefinition.problems(inFileAt: path, options: options)
      if problems.isEmpty {
        Terminal.standardError.write(line: "\(path): ok")
      } else {
        Terminal.standardError.report(DefinitionError(problems: problems))
        status = .misuse
      }
    }
    return status
  }
}
