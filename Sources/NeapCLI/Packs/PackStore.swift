import Neap
import NeapCommandLine
import NeapSystem

/// The user's own folder of packs, which `neap pack add` fills.
enum PackStore {
  /// XDG says to ignore a relative path.
  static var folder: String? {
    let stated = environment("XDG_DATA_HOME").flatMap { $0.hasPrefix("/") ? $0 : nil }
    return (stated ?? environment("HOME").map { $0 + "/.local/share" }).map { $0 + "/neap/packs" }
  }

  static var names: [String] { folder.map { PackLocation($0).children.filter(Pack.isName) } ?? [] }

  static func path(of name: String) throws -> String {
    guard let folder else { throw UsageError("there is no folder to keep packs in", fix: "set HOME or XDG_DATA_HOME") }
    return "\(folder)/\(name)"
  }
}
