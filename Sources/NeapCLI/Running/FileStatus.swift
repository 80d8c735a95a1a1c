import NeapSystem

/// What the system says of a file, with links followed. It is equal to an earlier one until the file changes.
struct FileStatus: Equatable {
  /// The same for every name of one file.
  let identity: [UInt64]
  let size: Int
  let mode: mode_t
  /// In nanoseconds since 1970.
  let modified: Int

  init?(path: String) { self.init { stat(path, &$0) } }
  init?(descriptor: Int32) { self.init { fstat(descriptor, &$0) } }

  /// `-` is standard input.
  init?(input path: String) { if path == "-" { self.init(descriptor: STDIN_FILENO) } else { self.init(path: path) } }

  private init?(_ ask: (inout stat) -> Int32) {
    var status = stat()
    guard ask(&status) == 0 else { return nil }
    identity = [UInt64(truncatingIfNeeded: status.st_dev), UInt64(status.st_ino)]
    (size, mode) = (Int(status.st_size), status.st_mode)
    #if canImport(Darwin)
      let time = status.st_mtimespec
    #else
      let time = status.st_mtim
    #endif
    modified = time.tv_sec &* 1_000_000_000 &+ time.tv_nsec
  }

  var isRegular: Bool { mode & S_IFMT == S_IFREG }
}
