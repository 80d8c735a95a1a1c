import Foundation
import Neap
import NeapHTTP
import Observation

/// What a view of one tide station shows. Its streams stop when it goes.
@Observable @MainActor final class StationModel {
  struct Tide: Decodable {
    let level: Double
    let isRising: Bool
  }

  private(set) var icon: String?
  private(set) var tide: Tide?
  private(set) var trouble: String?
  @ObservationIgnored private var subscriptions: [StreamSubscription] = []

  init(station: String, site: URL, icons: IconLoader) {
    subscriptions = [
      showIcon(at: site.appending(path: "\(station).txt"), from: icons),
      followTide(of: station, at: site.appending(path: "tides.json")),
    ]
  }

  private func showIcon(at url: URL, from icons: IconLoader) -> StreamSubscription {
    let download = StreamInput.task {
      try await withCheckedThrowingContinuation { done in icons.load(url) { done.resume(with: $0) } }
    }
    return StreamDefinition(operators: [.timeout(seconds: 10), .retry(1), .replaceError(with: "[?]")])
      .values(from: download, as: String?.self)
      .assign(to: \.icon, on: self)
  }

  private func followTide(of station: String, at url: URL) -> StreamSubscription {
    var registry = Registry.standard
    registry.registerPoll()
    registry.register(operator: "station") { (tides: [String: Value]) in tides[station] }
    var policy = Policy.default
    policy.reachableHosts = [url.host() ?? ""]

    let definition = StreamDefinition(
      source: ["poll": ["url": Value(url.absoluteString), "seconds": 60]],
      operators: [.retry(2, seconds: 1), .named("station"), .removeDuplicates()], registry: registry, policy: policy)
    return definition.values(as: Tide?.self).assign(to: \.tide, on: self) { [weak self] ending in
      self?.trouble = ending.failure?.message
    }
  }
}
