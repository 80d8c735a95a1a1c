import NeapCommandLine
import NeapCore
import NeapSystem

@main
enum Main {
  static let command = Command(
    "neap", summary: "Neap runs stream pipelines that are written as JSON, with operators in Lua.",
    subcommands: [
      RunCommand.command,
      DoCommand.command,
      CheckCommand.command,
      TestCommand.command,
      DrawCommand.command,
      OperatorsCommand.command,
      SchemaCommand.command,
      PackCommand.command,
      CompletionsCommand.command,
    ])

  static func main() {
    // A closed pipe is then an error of the write, and not the end of the process.
    signal(SIGPIPE, SIG_IGN)
    exit(command.main(Array(CommandLine.arguments.dropFirst()), version: neapVersion).rawValue)
  }
}
