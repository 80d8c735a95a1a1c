import Neap
import Synchronization

/// SplitMix64, so that every run of the tests draws the same cases.
struct Seeded: RandomNumberGenerator {
  var state: UInt64

  init(_ seed: Int) { state = UInt64(seed) }

  mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    let mixed = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
    let remixed = (mixed ^ mixed >> 27) &* 0x94D0_49BB_1331_11EB
    return remixed ^ remixed >> 31
  }

  mutating func int(_ range: ClosedRange<Int>) -> Int { Int.random(in: range, using: &self) }
  mutating func pick<T>(_ choices: [T]) -> T { choices[int(0...choices.count - 1)] }
}

func plan(_ json: String, registry: Registry = .standard) throws -> Plan {
  try StreamDefinition(json: json, registry: registry).plan()
}

extension Run {
  /// An event as `value@time`, or nil for a step that is none.
  func event(_ step: Step) -> String? {
    switch step {
    case .value(let value): "\(value)@\(timelineTime)"
    case .ended(let ending):
      "\(ending.failure.map { "failed(\($0))" } ?? "finished")@\(timelineTime) skipped \(skippedCount)"
    case .idle, .busy: nil
    }
  }

  func timeline() -> [String] {
    var events: [String] = []
    let ending = drain { events += [event(.value($0)) ?? ""] }
    return events + [event(.ended(ending)) ?? ""]
  }
}

/// Counts what a run has alive, and how often it pulls.
final class Census: Sendable {
  let alive = Atomic(0)
  let pulls = Atomic(0)
  let openSources = Atomic(0)

  var living: Int { alive.load(ordering: .relaxed) + openSources.load(ordering: .relaxed) }
  var pullCount: Int { pulls.load(ordering: .relaxed) }

  /// The standard registry, with an operator and a source named `probe` that report here.
  var registry: Registry {
    var registry = Registry.standard
    let count = Parameter<Int>("count", summary: "How many.")
    registry.register(
      OperatorSpec(name: "probe", summary: "Passes values on.") { _ in ProbeStage(member: Member(self)) })
    registry.register(
      SourceSpec(name: "probe", summary: "Counts up.", parameters: [count]) { arguments in
        self.openSources.add(1, ordering: .relaxed)
        return ProbeSource(census: self, count: arguments[count])
      })
    return registry
  }
}

private final class Member: SharedObject {
  let census: Census

  init(_ census: Census) {
    self.census = census
    census.alive.add(1, ordering: .relaxed)
  }

  deinit { census.alive.subtract(1, ordering: .relaxed) }

  func saved() -> Value? { nil }
}

private struct ProbeStage: EngineKeptStage {
  let member: Member

  func receive(_ value: Value, _ run: inout StageContext) {
    _ = run.shared(ObjectIdentifier(Member.self), name: "probe") { _ in Member(member.census) }
    run.send(value)
  }
}

private struct ProbeSource: Source {
  let census: Census
  let count: Int
  var sent = 0

  mutating func next(_ run: inout SourceContext) -> SourceAnswer {
    census.pulls.add(1, ordering: .relaxed)
    guard sent < count else { return .finished }
    sent += 1
    run.setOrigin(input: "probe", line: sent)
    return .value(Value(sent))
  }

  func close() { census.openSources.subtract(1, ordering: .relaxed) }
  func saved() -> Snapshot { Snapshot(Value(sent)) }
  mutating func restore(_ saved: Snapshot) throws { sent = try saved.value.requireInteger() }
}
