import Neap
import NeapCommandLine
import NeapSystem

extension OutputFile {
  /// The file's length and a digest of its last bytes, or null if it cannot be rewound.
  func mark() -> Value {
    guard canRewind else { return .null }
    let length = length
    return ["length": Value(length), "tail": Value(digest(before: length))]
  }

  /// The length to cut the file to, or nil if it starts anew, as when it has been moved away.
  ///
  /// - Throws: If the file holds something else, which cutting it would destroy.
  func length(at mark: Value?) throws(UsageError) -> Int? {
    guard canRewind else { return nil }
    if let marked = mark?["length"]?.int, (0...length).contains(marked), mark?["tail"]?.string == digest(before: marked)
    {
      return marked
    }
    guard length == 0 else {
      throw UsageError(
        "\(name) is not as the checkpoint left it",
        fix: "move it away to go on in a new file, or remove the checkpoint to start from the beginning")
    }
    if mark?["length"] != nil {
      let problem = "what was written before the checkpoint is gone, so it will hold only the rest"
      Terminal.standardError.report(LogMessage(problem, from: name, isWarning: true))
    }
    return nil
  }

  func sync() throws(SystemError) {
    guard !canRewind || fsync(descriptor) == 0 else { throw SystemError("cannot write \(name)") }
  }

  private func digest(before end: Int) -> String {
    var bytes = [UInt8](repeating: 0, count: min(end, 1024))
    let count = pread(descriptor, &bytes, bytes.count, off_t(end - bytes.count))
    return SHA256.hex(of: bytes.prefix(max(count, 0)))
  }
}
