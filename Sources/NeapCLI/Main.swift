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
      PlanCommand.command,
      TestCommand.command,
      DrawCommand.command,
      OperatorsCommand.command,
      SchemaCommand.command,
      PackCommand.command,
      PushCommand.command,
      CompletionsCommand.command,
      SplitCommand.command,
    ])

  static func main() {
    // A closed pipe, or a file past its limit, is then an error of the write, and not the end of the process.
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
    // The first file to be opened would otherwise stand in for a closed stream.
    for descriptor in STDIN_FILENO...STDERR_FILENO where fcntl(descriptor, F_GETFD) < 0 {
      _ = open("/dev/null", O_RDONLY)
    }
    exit(command.main(Array(CommandLine.arguments.dropFirst()), version: neapVersion).rawValue)
  }
}
