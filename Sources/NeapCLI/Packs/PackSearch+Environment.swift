import Neap
import NeapSystem

extension PackSearch {
  /// The command's search: these folders, `Plugins` beside the definition, `NEAP_PATH`, and the user's own.
  init(first folders: [String]) {
    let listed = environment("NEAP_PATH")?.split(separator: ":").map(String.init) ?? []
    let later = listed + (PackStore.folder.map { [$0] } ?? [])
    self.init(folders.map { .at(PackLocation($0)) } + [.besideDefinition] + later.map { .at(PackLocation($0)) })
  }
}
