import Neap
import NeapCommandLine
import NeapSystem

/// A place that a run writes to: a standard stream, a file in place, or a file that takes its name at the end.
final class OutputFile {
  enum Manner {
    /// Beside any file of that name, until `commit()`.
    case staged
    case inPlace
  }

  let descriptor: Int32
  /// As it is shown to the user.
  let name: String
  /// It is a regular file that is this run's own, so it can be cut back to a checkpoint.
  let canRewind: Bool
  /// Where it is until `commit()`, if it is staged.
  private(set) var stagingPath: String?

  /// A file in place keeps what it holds. `-` is standard output.
  init(_ path: String, _ manner: Manner) throws {
    name = path == "-" ? "standard output" : path
    let status = FileStatus(path: path)
    if let standard = Self.standardStream(path, status) {
      (descriptor, canRewind) = (standard, false)
      return
    }
    canRewind = status?.isRegular ?? true
    if canRewind && manner == .staged {
      guard status == nil || access(path, W_OK) == 0 else { throw SystemError("cannot write \(path)") }
      stagingPath = Self.stagingPath(of: path)
    }
    let target = stagingPath ?? path
    let access = (canRewind ? O_RDWR | O_CREAT | O_APPEND : O_WRONLY) | (stagingPath == nil ? 0 : O_NOFOLLOW)
    descriptor = open(target, access | O_CLOEXEC, status.map { $0.mode & 0o777 } ?? 0o666)
    guard descriptor >= 0 else { throw SystemError("cannot write \(path)") }
    guard canRewind else { return }
    if flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK {
      throw UsageError("another run is writing \(path)", fix: "stop that run, or write to another file")
    }
    guard stagingPath != nil else { return }
    if let status { fchmod(descriptor, status.mode & 0o777) }
    try truncate(to: 0)
  }

  /// Beside the file itself, if the path is a link to it.
  static func stagingPath(of path: String) -> String { target(of: path) + ".partial" }

  private static func target(of path: String) -> String {
    var status = stat()
    return lstat(path, &status) == 0 && status.st_mode & S_IFMT == S_IFLNK ? realPath(path) : path
  }

  /// Opening `/dev/stderr` anew would write over what the stream has written.
  private static func standardStream(_ path: String, _ status: FileStatus?) -> Int32? {
    guard path != "-" else { return STDOUT_FILENO }
    return [STDOUT_FILENO, STDERR_FILENO].first {
      status != nil && FileStatus(descriptor: $0)?.identity == status?.identity
    }
  }

  /// Whether `commit()` would take the place of a file.
  var wouldReplace: Bool { stagingPath != nil && FileStatus(path: name) != nil }

  var length: Int { FileStatus(descriptor: descriptor)?.size ?? 0 }

  /// Whether it is a pipe that nobody reads any more.
  var isAbandoned: Bool {
    var state = pollfd(fd: descriptor, events: 0, revents: 0)
    return poll(&state, 1, 0) == 1 && state.revents & Int16(POLLERR | POLLHUP) != 0
  }

  var terminal: Terminal { Terminal(descriptor: descriptor) }

  /// Writes text as it is. A closed pipe is no error.
  func write(_ text: String) throws(SystemError) { try terminal.deliver(unescaped: text, to: name) }

  /// What a write throws once it is abandoned.
  var closedPipe: SystemError { SystemError("cannot write \(name)", code: EPIPE) }

  /// Closes the file, which is when some file systems report a failed write, and gives it its name.
  func commit() throws(SystemError) {
    guard canRewind else { return }
    // Closing a copy keeps the lock.
    guard close(dup(descriptor)) == 0, stagingPath.map({ rename($0, Self.target(of: name)) == 0 }) ?? true else {
      throw SystemError("cannot write \(name)")
    }
    stagingPath = nil
  }

  /// Removes a staged file that holds nothing.
  func discardIfEmpty() {
    if let path = stagingPath, length == 0, unlink(path) == 0 { stagingPath = nil }
  }

  /// Leaves alone a file that the shell has opened, as with `>>`.
  func truncate(to length: Int) throws(SystemError) {
    guard !canRewind || length == self.length || ftruncate(descriptor, off_t(length)) == 0 else {
      throw SystemError("cannot write \(name)")
    }
  }
}
