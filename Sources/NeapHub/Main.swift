import NeapCommandLine
import NeapCore
import NeapSystem

@main
enum Main {
  static let data = Flag("data", "DIR", summary: "The folder that the hub keeps everything in.")

  static let command = Command(
    "neap-hub", summary: "Stores Neap definitions, and hands each revision to the clients that run them.",
    flags: ServeCommand.flags, subcommands: [TokenCommands.make, TokenCommands.revoke], action: ServeCommand.serve)

  static func main() {
    // A client that has gone is then an error of the write, and not the end of the process.
    signal(SIGPIPE, SIG_IGN)
    let words = Array(CommandLine.arguments.dropFirst())
    exit((ChildJob.asked(by: words)?.main() ?? command.main(words, version: neapVersion)).rawValue)
  }

  static func folder(_ invocation: Invocation) throws -> String {
    guard let folder = invocation[data], !folder.isEmpty else {
      throw UsageError("the hub needs a folder", fix: "give --data DIR")
    }
    return folder
  }
}
