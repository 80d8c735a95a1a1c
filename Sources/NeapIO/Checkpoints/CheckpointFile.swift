internal import CZlib
import NeapCore
import NeapSystem

/// A file that holds one value, is replaced whole or not at all, and serves one run at a time.
///
/// Its first line is `neap checkpoint VERSION LENGTH CRC32`, and the value follows as JSON.
package final class CheckpointFile {
  /// Why a checkpoint cannot be used.
  package struct Refusal: Error {
    package let problem: String
    package let fix: String
  }

  private static let signature = "neap checkpoint"
  private static let version = 1

  package let path: String
  private let files: (target: String, draft: String, lock: String)
  private let lock: Int32

  /// Every file that is written for a checkpoint at this path.
  package static func files(for path: String) -> (target: String, draft: String, lock: String) {
    let target = realPath(path)
    return (target, target + ".new", target + ".lock")
  }

  /// Takes the lock, and keeps it until this is freed or the process ends.
  package init(path: String) throws {
    (self.path, files) = (path, Self.files(for: path))
    var status = stat()
    guard stat(path, &status) != 0 || status.st_mode & S_IFMT == S_IFREG else {
      throw Refusal(problem: "\(path) cannot hold a checkpoint", fix: "name a regular file")
    }
    lock = try Self.takeLock(files.lock, for: path)
  }

  deinit {
    unlink(files.lock)
    close(lock)
  }

  private static func takeLock(_ lockPath: String, for path: String) throws -> Int32 {
    while true {
      let descriptor = open(lockPath, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0o666)
      guard descriptor >= 0 else { throw SystemError("cannot write beside \(path)") }
      guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else {
        let error = SystemError("cannot lock \(path)")
        close(descriptor)
        guard error.code == EWOULDBLOCK else { throw error }
        throw Refusal(problem: "\(path) is in use by another run", fix: "stop that run, or name another file")
      }
      // A run that was ending may have removed the file since it was opened.
      var status = stat()
      if fstat(descriptor, &status) != 0 || status.st_nlink > 0 { return descriptor }
      close(descriptor)
    }
  }

  /// The value, or nil if there is no file yet.
  package func read() throws -> Value? {
    guard access(path, F_OK) == 0, let bytes = try readFile(path, limit: .max) else { return nil }
    let line = bytes.prefix(100).prefix { $0 != .lineFeed }
    let (header, body) = (String(decoding: line, as: UTF8.self), bytes.dropFirst(line.count + 1))
    let restart = "name another file, or remove this one to start from the beginning"
    guard header.hasPrefix(Self.signature) else {
      throw Refusal(problem: "\(path) is not a checkpoint, or is damaged", fix: restart)
    }
    if let version = header.split(separator: " ").dropFirst(2).first.flatMap({ Int($0) }), version > Self.version {
      throw Refusal(problem: "\(path) is a checkpoint of the later version \(version)", fix: "upgrade Neap")
    }
    return try body.withUnsafeBufferPointer { body in
      let parser = JSONParser(maxDepth: Limits.snapshotNesting + 8)
      guard header == Self.header(for: body), let value = try? parser.whole(body) else {
        throw Refusal(problem: "the checkpoint \(path) is damaged", fix: restart)
      }
      return value
    }
  }

  /// Returns once the value is on the disk. If it throws, the earlier one is still there.
  package func write(_ value: Value) throws {
    do {
      try writeDraft(value)
      guard rename(files.draft, files.target) == 0 else { throw failure }
    } catch {
      unlink(files.draft)
      throw error
    }
    // Not every file system can sync a folder.
    let folder = open(Folder.parentPath(of: files.target), O_RDONLY | O_CLOEXEC)
    if folder >= 0 {
      fsync(folder)
      close(folder)
    }
  }

  private var failure: SystemError { SystemError("cannot write the checkpoint \(path)") }

  private func writeDraft(_ value: Value) throws {
    var earlier = stat()
    let mode = stat(files.target, &earlier) == 0 ? earlier.st_mode & 0o777 : 0o666
    let descriptor = open(files.draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode)
    guard descriptor >= 0 else { throw failure }
    defer { close(descriptor) }
    try value.withJSON { body in
      var header = Self.header(for: body) + "\n"
      guard header.withUTF8({ writeAll($0, to: descriptor) }), writeAll(body, to: descriptor), fsync(descriptor) == 0
      else { throw failure }
    }
  }

  private static func header(for body: Bytes) -> String {
    "\(signature) \(version) \(body.count) \(crc32_z(0, body.baseAddress, body.count))"
  }
}
