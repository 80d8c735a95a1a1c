import Foundation
import Observation

/// Stands in for a view: it prints each station once its model has something to show.
@main struct Screen {
  static func main() async {
    guard CommandLine.arguments.count == 2, let site = URL(string: CommandLine.arguments[1]) else {
      print("usage: view-model URL")
      exit(1)
    }
    let icons = IconLoader()
    for station in ["dover", "leith", "dover"] {
      print(station, await text(of: StationModel(station: station, site: site, icons: icons)))
    }
  }

  @MainActor static func text(of model: StationModel) async -> String {
    while true {
      let tide = model.trouble ?? model.tide.map { "\($0.level) m, \($0.isRising ? "rising" : "falling")" }
      if let icon = model.icon, let tide { return "\(icon) \(tide)" }
      await withCheckedContinuation { changed in
        withObservationTracking {
          _ = (model.icon, model.tide, model.trouble)
        } onChange: {
          changed.resume()
        }
      }
    }
  }
}
