import Neap
import NeapSystem

/// A definition that comes from a hub.
///
/// ```swift
/// let hub = try await HubDefinition(url: url, token: token, registry: .standard, cacheFolder: caches)
/// for try await alert in hub.definition.values(from: readings).following(hub) { … }
/// ```
public struct HubDefinition: Sendable {
  /// The revision to start with.
  public let definition: StreamDefinition
  /// That revision's number.
  public var revision: Int { standing.revision }

  fileprivate let settings: HubFollower.Settings
  fileprivate let standing: HubFollower.Standing
  fileprivate let log: @Sendable (LogMessage) -> Void

  /// Loads the newest revision. If the hub is down, or that does not load or start, it takes the last one that ran.
  ///
  /// To see whether a new revision starts, its operators are started once on no input.
  ///
  /// - Parameters:
  ///   - url: Such as `https://hub.example.com/v1/definitions/tides`.
  ///   - token: A read token.
  ///   - registry: The operators and sources that revisions may name.
  ///   - policy: What revisions may reach and use, besides their own files.
  ///   - parameters: Arguments for their `parameters`.
  ///   - cacheFolder: Where the last revision that ran is kept. Without one, starting needs the hub.
  ///   - clientName: What the hub calls this client, if not by its machine and process.
  ///   - onLog: Hears of each swap and refusal, and when the hub goes or comes back. It is called on any thread.
  /// - Throws: A `StreamFailure` if there is no revision to be had or none starts, or a `DefinitionError` if none loads.
  public init(
    url: URL, token: String, registry: Registry, policy: Policy = .default, parameters: [String: Value] = [:],
    cacheFolder: URL? = nil, clientName: String? = nil, onLog: @escaping @Sendable (LogMessage) -> Void = { _ in }
  ) async throws {
    var options = LoadOptions(registry: registry, policy: policy)
    options.parameters = parameters
    settings = HubFollower.Settings(
      url: url.absoluteString, token: token, options: options, cacheFolder: cacheFolder?.path, name: clientName)
    let follower = try HubFollower(settings, log: onLog)
    definition = try await follower.onThread { try $0.first(fallsBack: true, launch: Self.tried) }
    (standing, log) = (follower.standing, onLog)
  }

  private static func tried(_ definition: StreamDefinition, isNew: Bool) throws -> StreamDefinition {
    guard isNew else { return definition }
    let plan = try definition.plan().onMainInput
    var options = RunOptions(clock: .virtual)
    (options.policy, options.log) = (definition.context.options.policy, { _ in })
    for name in plan.inputNames { options.inputs[name] = SourceRecipe { NoInput() } }
    try Run(plan, options: options).checkStart()
    return definition
  }
}

private struct NoInput: Source {
  func next(_ run: inout SourceContext) -> SourceAnswer { .idle }
}

extension StreamValues {
  /// The same, but swapping in each later revision of a hub's definition, and telling the hub what runs.
  ///
  /// These should be the values of `hub.definition`. A revision that does not load, or cannot take over the state, is
  /// refused, and the one before runs on. So it does while the hub is down.
  public func following(_ hub: HubDefinition) -> Self {
    steered { swap in
      _ = try? await HubFollower(hub.settings, standing: hub.standing, log: hub.log).onThread { follower in
        follower.noteStart()
        follower.follow { number, loaded in
          do {
            let definition = try loaded.get()
            try blocking { try await swap(definition) }
            hub.log(LogMessage("revision \(number) runs", from: "hub"))
          } catch {
            hub.log(LogMessage("revision \(number) is refused: \(error)", from: "hub", isWarning: true))
            throw error
          }
        }
      }
    }
  }
}

extension HubFollower {
  /// Does blocking work on a thread of its own, and stops if the task is cancelled.
  fileprivate func onThread<Output: Sendable>(_ work: @escaping @Sendable (HubFollower) throws -> Output) async throws
    -> Output
  {
    try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { done in
        do { try startThread { done.resume(with: Result { try work(self) }) } } catch { done.resume(throwing: error) }
      }
    } onCancel: {
      stop()
    }
  }
}

private func blocking(_ work: @escaping @Sendable () async throws -> Void) throws {
  let (done, failure) = (Waker(), Locked<(any Error)?>(nil))
  Task {
    do { try await work() } catch { failure.withLock { $0 = error } }
    done.wake()
  }
  done.wait(until: nil)
  if let error = failure.withLock({ $0 }) { throw error }
}
