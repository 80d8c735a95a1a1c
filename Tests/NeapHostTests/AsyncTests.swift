import Foundation
import Neap
import NeapNotifications
import Testing

private struct Broken: Error {}

@Suite struct AsyncTests {
  @Test func nothingIsReadAheadOfTheLoop() async throws {
    let input = Naturals()
    var values = try pipeline(#"{"filter": "value % 2 == 0"}"#).values(from: input, as: Int.self).makeAsyncIterator()
    same([try await values.next(), try await values.next()], [2, 4])
    try await linger()
    same(input.pulled.entries.count, 4)
  }

  @Test func aLoopEndsWithItsInput() async throws {
    let (input, continuation) = AsyncThrowingStream.makeStream(of: Int.self)
    continuation.yield(1)
    continuation.finish(throwing: Broken())
    var seen: [Value] = []
    let failure = await #expect(throws: StreamFailure.self) {
      for try await value in try pipeline(#"{"delay": 0.001}"#).values(from: input) { seen.append(value) }
    }
    same(seen, [1])
    same(failure?.underlyingError is Broken, true)
  }

  @Test func leavingALoopFreesTheRun() async throws {
    let freed = Log<Bool>()
    let definition = try pipeline(#"{"witness": {}}"#, registry: Witness.registry(noting: freed))
    for try await value in definition.values(from: Naturals()) where value == 3 { break }
    same(try await freed.awaiting(1), [true])
  }

  @Test func cancellingTheTaskCancelsTheInput() async throws {
    let events = Log<String>()
    let input = StreamInput.task {
      events.add("started")
      defer { events.add(Task.isCancelled ? "cancelled" : "done") }
      try await Task.sleep(for: .seconds(3600))
      return 1
    }
    let task = Task { for try await _ in try pipeline("").values(from: input) {} }
    _ = try await events.awaiting(1)
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    same(try await events.awaiting(2), ["started", "cancelled"])
  }

  @Test func aClosureRunsForEachSubscriptionAndRetry() async throws {
    let calls = Log<Int>()
    let input = StreamInput.task {
      calls.add(0)
      guard calls.entries.count > 2 else { throw Broken() }
      return calls.entries.count
    }
    let values = try pipeline(#"{"retry": 2}"#).values(from: input, as: Int.self)
    same(calls.entries, [])
    same([try await values.reduce(0, +), try await values.reduce(0, +)], [3, 4])
  }

  @Test func anInputThatCannotRestartIsRefused() async throws {
    let values = try pipeline(#"{"retry": 2}"#).values(from: Naturals())
    await #expect(throws: DefinitionError.self) { for try await _ in values {} }
  }

  @Test func notificationsAreObservedWhileTheRunLasts() async throws {
    let (center, name, seen) = (NotificationCenter(), Notification.Name("tide"), Log<Int>())
    let input = StreamInput.notifications(named: name, center: center) { notification -> Int? in
      seen.add(0)
      return notification.userInfo?["level"] as? Int
    }
    let recorder = Recorder()
    let subscription = try pipeline(#"{"prefix": 2}"#).values(from: input).subscribe(recorder, demand: .unlimited)
    for level in [1, "high", 2] as [Any] { center.post(name: name, object: nil, userInfo: ["level": level]) }
    same(try await recorder.log.awaiting(3), ["1", "2", "|"])
    center.post(name: name, object: nil)
    same(seen.entries.count, 3)
    subscription.cancel()
  }
}
