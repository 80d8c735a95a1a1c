import Foundation
import Neap
import Observation
import Testing

@Observable @MainActor private final class Gauge {
  var level = 0
  @ObservationIgnored var subscription: StreamSubscription?
}

@Suite struct SubscribingTests {
  let subject = StreamSubject<Int>()
  let recorder = Recorder()

  @Test(arguments: [nil, DispatchQueue.global()]) func demandIsCounted(queue: DispatchQueue?) async throws {
    let input = Naturals()
    let subscription = try pipeline(#"{"prefix": 5}"#).values(from: input).subscribe(
      recorder, demand: .none, queue: queue)
    try await linger()
    same(input.pulled.entries, [])
    subscription.request(.max(2))
    subscription.request(.max(-1))
    _ = try await recorder.log.awaiting(2)
    try await linger()
    same([recorder.log.entries.count, input.pulled.entries.count], [2, 2])
    subscription.request(.max(3))
    same(try await recorder.log.awaiting(6), ["1", "2", "3", "4", "5", "|"])
    subscription.cancel()
  }

  @Test(arguments: [Demand.max(1), .max(.max), .unlimited]) func aSubscriberAsksAsItGoes(more: Demand) async throws {
    let recorder = Recorder(more: more)
    let subscription = try pipeline("").values(from: StreamInput(1...3)).subscribe(recorder, demand: .max(1))
    same(try await recorder.log.awaiting(4), ["1", "2", "3", "|"])
    subscription.cancel()
  }

  @Test func aBufferFillsWithoutDemand() async throws {
    let seen = Log<Int>()
    let subscription = try pipeline(#"{"print": {}}, {"buffer": {"size": 2, "whenFull": "dropOldest"}}"#)
      .values(from: subject).onLog { _ in seen.add(0) }.subscribe(recorder, demand: .none)
    (1...5).forEach(subject.send)
    subject.finish()
    _ = try await seen.awaiting(6)
    subscription.request(.unlimited)
    same(try await recorder.log.awaiting(3), ["4", "5", "|"])
    subscription.cancel()
  }

  @Test func aSinkIsCalledOnItsQueueInOrder() async throws {
    let (queue, key, log) = (
      DispatchQueue(label: "sink", attributes: .concurrent), DispatchSpecificKey<Int>(), Log<Int>()
    )
    queue.setSpecific(key: key, value: 1)
    let subscription = try pipeline("").values(from: StreamInput(1...200), as: Int.self).sink(queue: queue) {
      log.add($0 * (DispatchQueue.getSpecific(key: key) ?? 0))
    } onEnd: { _ in
      log.add(201 * (DispatchQueue.getSpecific(key: key) ?? 0))
    }
    same(try await log.awaiting(201), Array(1...201))
    subscription.cancel()
  }

  @Test func droppingTheSubscriptionCancelsEvenWhatIsQueued() async throws {
    let (freed, passed, queue) = (Log<Bool>(), Log<Int>(), DispatchQueue(label: "held"))
    queue.suspend()
    let definition = try pipeline(#"{"witness": {}}, {"print": {}}"#, registry: Witness.registry(noting: freed))
    var subscription: StreamSubscription? = definition.values(from: subject).onLog { _ in passed.add(0) }
      .subscribe(recorder, demand: .unlimited, queue: queue)
    subject.send(1)
    _ = try await passed.awaiting(1)
    _ = subscription.take()
    _ = try await freed.awaiting(1)
    queue.resume()
    same(queue.sync { recorder.log.entries }, [])
  }

  @Test func aSubjectServesThoseWhoAreSubscribed() async throws {
    let (values, second, late) = (try pipeline("").values(from: subject), Recorder(), Recorder())
    subject.send(0)
    var subscriptions = [values.subscribe(recorder, demand: .unlimited)]
    subject.send(1)
    subscriptions.append(values.subscribe(second, demand: .unlimited))
    subject.send(2)
    subject.finish(throwing: StreamFailure("dry"))
    subject.finish()
    subject.send(3)
    subscriptions.append(values.subscribe(late, demand: .none))
    same(try await [recorder.log.awaiting(3), second.log.awaiting(2)], [["1", "2", "dry"], ["2", "dry"]])
    subscriptions[2].request(.max(1))
    same(try await late.log.awaiting(1), ["dry"])
    subscriptions.removeAll()
  }

  @Test func aRunThatFallsBehindFailsByName() async throws {
    let small = StreamSubject<Int>(capacity: 2)
    let subscription = try pipeline("").values(from: small).subscribe(recorder, demand: .none)
    (1...9).forEach(small.send)
    subscription.request(.unlimited)
    same(try await recorder.log.awaiting(3).map { $0.prefix(23) }, ["1", "2", "more than 2 values wait"])
    subscription.cancel()
  }

  @Test @MainActor func assignIsObservedAndKeepsNothingAlive() async throws {
    let (freed, changes) = (Log<Bool>(), Log<Int>())
    let values = try pipeline(#"{"witness": {}}"#, registry: Witness.registry(noting: freed)).values(
      from: subject, as: Int.self)
    var gauge: Gauge? = Gauge()
    weak let watched = gauge
    let subscription = gauge.map { values.assign(to: \.level, on: $0) }
    withObservationTracking {
      _ = gauge?.level
    } onChange: {
      changes.add(0)
    }
    subject.send(7)
    try await eventually { gauge?.level == 7 }
    same(changes.entries.count, 1)
    gauge = nil
    same(watched == nil, true)
    subject.send(8)
    _ = try await freed.awaiting(1)
    subscription?.cancel()
  }
}
