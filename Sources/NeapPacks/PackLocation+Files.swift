import NeapCore
import NeapSystem

extension PackLocation {
  /// The most bytes that a pack may have, to be installed or locked.
  package static let sizeLimit = 256 << 20
  package static let fileLimit = 10_000

  /// What tools leave in a folder, and is no part of a pack.
  package static func isLitter(_ name: String) -> Bool { name == ".git" || name == ".DS_Store" || name.hasPrefix("._") }

  /// Every file of a pack, by its path in the pack.
  ///
  /// - Throws: If a link leads out of the pack, or the pack is too large.
  package func files() throws -> [String: [UInt8]] {
    let folder = folder(resources: Resources())
    var files: [String: [UInt8]] = [:]
    var waiting = children.filter { !Self.isLitter($0) }
    var (room, visits) = (Self.sizeLimit, 0)
    while let name = waiting.popLast() {
      let entry = appending(name)
      _ = try folder.file(name, for: .data)
      visits += 1
      guard visits <= Self.fileLimit else { throw tooLarge("\(Self.fileLimit) files") }
      if entry.isFile {
        guard let bytes = try memory?[entry.path] ?? readFile(entry.path, limit: room) else {
          throw tooLarge("\(Self.sizeLimit >> 20) MiB")
        }
        files[name] = bytes
        room -= bytes.count
      } else {
        waiting += entry.children.filter { !Self.isLitter($0) }.map { "\(name)/\($0)" }
      }
    }
    return files
  }

  /// The SHA-256 of a list of every file's SHA-256 and path, as `sha256sum` would print it.
  package func digest() throws -> String {
    let files = try files().sorted { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }
    // The escapes keep a file's name from passing for further lines.
    let lines = files.map { "\(SHA256.hex(of: $0.value))  \(Value($0.key).description.dropFirst().dropLast())\n" }
    return SHA256.hex(of: lines.joined().utf8)
  }

  private func tooLarge(_ limit: String) -> DefinitionError {
    DefinitionError("the pack in \(path) is larger than the limit of \(limit)")
  }
}
