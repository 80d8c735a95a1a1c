import NeapCommandLine
import NeapCore

/// Both take effect at once in a hub that is running.
enum TokenCommands {
  static let make = Command(
    "token", "read|write", summary: "Prints a new token, which cannot be shown again.", flags: [Main.data]
  ) { invocation in
    guard invocation.operands.count == 1, let access = Access(rawValue: invocation.operands[0]) else {
      throw UsageError("say what the token allows", fix: "write 'read' or 'write'")
    }
    let folder = try Main.folder(invocation)
    if !Store.exists(in: folder) {
      ServeCommand.warn("there was no hub in \(folder), so this token is for a new one; check --data")
    }
    try Terminal.print(Store(folder: folder).makeToken(access))
    return .success
  }

  static let revoke = Command(
    "revoke", summary: "Withdraws the token that is given on standard input.", flags: [Main.data]
  ) { invocation in
    guard invocation.operands.isEmpty else { throw UsageError("give the token on standard input") }
    let folder = try Main.folder(invocation)
    guard Store.exists(in: folder) else {
      throw UsageError("there is no hub in \(folder)", fix: "give --data the folder that the hub was started with")
    }
    guard try Store(folder: folder).revoke(readLine()?.filter { !$0.isWhitespace } ?? "") else {
      throw StreamFailure("the hub has no such token")
    }
    return .success
  }
}
