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
    try Terminal.print(Store(folder: Main.folder(invocation)).makeToken(access))
    return .success
  }

  static let revoke = Command(
    "revoke", summary: "Withdraws the token that is given on standard input.", flags: [Main.data]
  ) { invocation in
    guard invocation.operands.isEmpty else { throw UsageError("give the token on standard input") }
    let store = try Store(folder: Main.folder(invocation))
    guard try store.revoke(readLine()?.filter { !$0.isWhitespace } ?? "") else {
      throw StreamFailure("the hub has no such token")
    }
    return .success
  }
}
