import Neap
import NeapSystem

extension PackSearch {
  /// The command's search: these folders, `Plugins` beside the definition, `NEAP_PATH`, and the user's own.
  init(first folders: [String]) {
    let listed = environment("NEAP_PATH")?.split(separator: ":").map(String.init) ?? []
    let later = listed + (Self.userFolder.map { [$0] } ?? [])
    self.init(folders.map { .at(PackLocation($0)) } + [.besideDefinition] + later.map { .at(PackLocation($0)) })
  }

  /// Where `neap pack add` installs. XDG says to ignore a relative path.
  static var userFolder: String? {
    let stated = environment("XDG_DATA_HOME").flatMap { $0.hasPrefix("/") ? $0 : nil }
    return (stated ?? environment("HOME").map { $0 + "/.local/share" }).map { $0 + "/neap/packs" }
  }
}
