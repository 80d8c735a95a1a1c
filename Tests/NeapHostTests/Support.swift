import Foundation
import Neap
import Testing

/// Its scripts have time enough for a hundred threads under a sanitizer.
func pipeline(_ operators: String, registry: Registry = .standard) throws -> StreamDefinition {
  var policy = Policy.default
  policy.scriptTimeout = .seconds(60)
  return try StreamDefinition(json: #"{"operators": [\#(operators)]}"#, registry: registry, policy: policy)
}

/// Keeps what other threads report.
final class Log<Entry: Sendable>: @unchecked Sendable {
  private let lock = NSLock()
  private var stored: [Entry] = []

  var entries: [Entry] { lock.withLock { stored } }

  func add(_ entry: Entry) { lock.withLock { stored.append(entry) } }

  /// The entries, once there are that many.
  func awaiting(_ count: Int) async throws -> [Entry] {
    try await eventually { entries.count >= count }
    return entries
  }
}

/// Writes down values as JSON, then `|` or the failure.
struct Recorder: StreamSubscriber {
  let log = Log<String>()
  var more = Demand.none

  func receive(_ value: Value) -> Demand {
    log.add(value.description)
    return more
  }

  func receive(ending: Ending) { log.add(ending.failure?.description ?? "|") }
}

func eventually(isolation: isolated (any Actor)? = #isolation, _ holds: () -> Bool) async throws {
  for _ in 0..<60_000 {
    if holds() { return }
    try await Task.sleep(for: .milliseconds(1))
  }
  throw StreamFailure("it never came about")
}

/// Gives what must not happen a chance to.
func linger() async throws { try await Task.sleep(for: .milliseconds(30)) }

func same<Result: Equatable>(_ actual: Result, _ expected: Result, at place: SourceLocation = #_sourceLocation) {
  #expect(actual == expected, sourceLocation: place)
}

func message(of body: () throws -> Any) -> String {
  do { return "no error, but \(try body())" } catch { return String(describing: error) }
}

/// Counts from 1 for ever, and notes each value that is asked of it.
struct Naturals: AsyncSequence, AsyncIteratorProtocol, Sendable {
  let pulled = Log<Int>()

  func makeAsyncIterator() -> Naturals { self }

  func next() async -> Int? {
    pulled.add(0)
    return pulled.entries.count
  }
}

/// An operator that passes values on, and notes when a stage that has had one is freed.
final class Witness: Stage {
  private let freed: Log<Bool>
  private var isUsed = false

  init(_ freed: Log<Bool>) { self.freed = freed }

  deinit { if isUsed { freed.add(true) } }

  static func registry(noting freed: Log<Bool>) -> Registry {
    var registry = Registry.standard
    registry.register(OperatorSpec(name: "witness", summary: "Passes values on.") { _ in Witness(freed) })
    return registry
  }

  func receive(_ value: Value, _ run: inout StageContext) {
    isUsed = true
    run.send(value)
  }
}
