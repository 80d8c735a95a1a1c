internal import CLuaShim
import NeapCore

/// Enforces the time limit for the sandboxes of one run.
final class Watchdog: SharedObject {
  let limit: Duration
  let handle: OpaquePointer

  init(_ policy: Policy) throws {
    limit = policy.scriptTimeout
    guard let handle = nl_watchdog_new(limit / .seconds(1)) else { throw Sandbox.outOfMemory }
    self.handle = handle
  }

  deinit { nl_watchdog_free(handle) }

  static func of(_ run: borrowing StageContext) throws -> Watchdog {
    let policy = run.policy
    return try run.shared(ObjectIdentifier(Watchdog.self), name: "lua.watchdog") { _ in try Watchdog(policy) }
  }

  func saved() -> Value? { nil }
}
