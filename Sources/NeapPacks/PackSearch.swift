import NeapCore

/// Where packs are looked for. The first match wins, and the bundled packs come last.
package struct PackSearch: Sendable {
  package enum Place: Sendable {
    case at(PackLocation)
    /// The folder `Plugins` beside the definition, which is in memory if the definition is.
    case besideDefinition
  }

  package var places: [Place] = []
  /// Whether a definition's lock file, if it has one, is enforced.
  package var honoursLock = true

  package init(_ places: [Place] = []) { self.places = places }

  func locations(beside folder: Folder) -> [PackLocation] {
    let locations = places.map { place in
      switch place {
      case .at(let location): location
      case .besideDefinition: PackLocation(folder.path, memory: folder.memory).appending("Plugins")
      }
    }
    return locations + [.bundled]
  }
}
