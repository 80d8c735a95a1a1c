import Neap
import NeapCommandLine
import NeapHTTP
import NeapSystem

/// A definition on a hub, whose revisions are its versions.
final class HubSupply: DefinitionSupply {
  static let allowRead = Flag(
    "allow-read", "DIR", summary: "Lets a definition from a hub read the files in this folder.", isRepeatable: true)
  static let allowNet = Flag(
    "allow-net", "HOST", summary: "Lets a definition from a hub reach this host, or HOST:PORT.", isRepeatable: true)
  static let clientName = Flag("client-name", "NAME", summary: "What the hub calls this run (machine:process).")
  static let flags = [allowRead, allowNet, clientName]

  /// A revision on its way from the follower's thread to the run's, and the verdict on its way back.
  private final class Handover: Sendable {
    let offer = Locked<Result<StreamDefinition, any Error>?>(nil)
    let refusal = Locked<(any Error)?>(nil)
    let decided = Waker()
  }

  let name: String
  let first: StreamDefinition
  private let follower: HubFollower
  private let handover = Handover()
  private var waker: Waker?
  private var hasStarted = false

  init(url: String, _ invocation: Invocation) throws {
    var options = try Loading.options(invocation)
    options.policy.trustsEverything = false
    options.policy.readableFolders = try invocation.all(Self.allowRead).map { path in
      guard !path.isEmpty else { throw UsageError("--allow-read needs a folder") }
      return URL(fileURLWithPath: realPath(path))
    }
    options.policy.reachableHosts = invocation.all(Self.allowNet)
    let caches = environment("XDG_CACHE_HOME") ?? environment("HOME").map { $0 + "/.cache" }
    let settings = HubFollower.Settings(
      url: url, token: try hubToken(), options: options, cacheFolder: caches.map { $0 + "/neap/hub" },
      name: invocation[Self.clientName])
    let follower = try HubFollower(settings) { Terminal.standardError.report($0) }
    (name, self.follower) = (url, follower)
    first = try follower.first(fallsBack: invocation.has(Launch.watch))
  }

  deinit { follower.stop() }

  func startWatching(waking waker: Waker) { self.waker = waker }

  func newer() throws -> StreamDefinition? { try handover.offer.withLock { $0.take() }?.get() }

  func took(_ definition: StreamDefinition) {
    guard !hasStarted else { return handover.decided.wake() }
    hasStarted = true
    follower.noteStart()
    do { try waker.map(follow) } catch { Terminal.standardError.report(error: "cannot watch \(name): \(error)") }
  }

  func refused(because reason: any Error) {
    handover.refusal.withLock { $0 = reason }
    handover.decided.wake()
  }

  /// Tells the hub if an error has kept the run from beginning.
  func reportingRefusal<Output>(_ run: () throws -> Output) throws -> Output {
    do { return try run() } catch {
      if !hasStarted { follower.refuseFirst(because: error) }
      throw error
    }
  }

  private func follow(waking waker: Waker) throws {
    try startThread { [follower, handover] in
      follower.follow { _, loaded in
        handover.offer.withLock { $0 = loaded }
        waker.wake()
        while !handover.decided.takeWake() { handover.decided.wait(until: nil) }
        if let refusal = handover.refusal.withLock({ $0.take() }) { throw refusal }
      }
    }
  }
}
