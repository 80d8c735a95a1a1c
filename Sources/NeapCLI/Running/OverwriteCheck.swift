import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

/// Keeps a run from writing over a file that it reads, or writing twice to one, under whatever names.
struct OverwriteCheck {
  private enum Identity: Hashable {
    case existing([UInt64])
    case missing(realPath: String)
  }

  /// What each file is to the run, such as "the input a.csv".
  private var roles: [Identity: String] = [:]

  init(reading definition: StreamDefinition, _ inputs: [String]) {
    for file in definition.resources.files where file.isOnDisk { willRead(file.path, as: file.path) }
    for path in inputs { willRead(path, as: "the input \(path)") }
  }

  /// `-` is standard input.
  mutating func willRead(_ path: String, as role: String) {
    if let identity = Self.identity(of: path, standard: STDIN_FILENO) { roles[identity] = role }
  }

  /// `-` is standard output.
  mutating func willWrite(_ path: String, as role: String) throws(UsageError) {
    guard let identity = Self.identity(of: path, standard: STDOUT_FILENO) else { return }
    if let other = roles.updateValue(role, forKey: identity) {
      throw UsageError("\(role) would overwrite \(other)", fix: "write to another file")
    }
  }

  /// Refuses a name that following one of these logs would lead to.
  static func refuseRotations(of logs: [String], among written: [String]) throws(UsageError) {
    for path in written {
      guard let log = logs.first(where: { Rotations.includes(path, of: $0) }) else { continue }
      throw UsageError("--follow would read \(path) as a rotation of \(log)", fix: "write to another file")
    }
  }

  /// Nil for a terminal, a pipe or a device, where writing destroys nothing.
  private static func identity(of path: String, standard: Int32) -> Identity? {
    guard let status = path == "-" ? FileStatus(descriptor: standard) : FileStatus(path: path) else {
      return path == "-" ? nil : .missing(realPath: realPath(path))
    }
    return status.isRegular ? .existing(status.identity) : nil
  }
}
