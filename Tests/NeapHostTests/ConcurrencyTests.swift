import Foundation
import Neap
import Testing

/// `Scripts/test-slow` runs this under ThreadSanitizer.
@Suite struct ConcurrencyTests {
  static let (senders, valuesEach) = (8, 50)

  @Test func aHundredPipelinesAtOnce() async throws {
    let operators = #"""
      {"lua": {"code": "return function(record) record.n = record.n * 2; return record end"}},
      {"delay": 0.001},
      {"groupBy": {"key": "value.sender", "operators": [{"scan": "math.max(acc, value.n)"}], "keep": "value"}}
      """#
    let (definition, successor) = (try pipeline(operators), try pipeline(operators + #", {"filter": "true"}"#))
    let subject = StreamSubject<[String: Int]>()
    let queues = [nil, DispatchQueue.global(), DispatchQueue(label: "shared")]
    let recorders = (0..<100).map { _ in Recorder() }
    let subscriptions = recorders.enumerated().map { index, recorder in
      definition.values(from: subject).subscribe(recorder, demand: .none, queue: queues[index % 3])
    }
    let readers = (0..<10).map { _ in
      Task { for try await _ in definition.values(from: Naturals().map { ["n": $0] }) {} }
    }

    // Each thread sends, asks on behalf of every pipeline, and on the way cancels some of the odd ones.
    let done = Log<Int>()
    for sender in 0..<Self.senders {
      Thread.detachNewThread {
        for step in 0..<Self.valuesEach {
          subject.send(["sender": sender, "n": step + 1])
          for subscription in subscriptions { subscription.request(.max(1)) }
          if step % 4 == sender % 4 { subscriptions[2 * step + 1].cancel() }
        }
        done.add(sender)
      }
    }
    for index in stride(from: 0, to: 100, by: 4) { try await subscriptions[index].swap(to: successor) }
    _ = try await done.awaiting(Self.senders)
    subject.finish()
    for subscription in subscriptions { subscription.request(.max(1)) }
    for reader in readers { reader.cancel() }
    for reader in readers { await #expect(throws: CancellationError.self) { try await reader.value } }

    let first = try await recorders[0].log.awaiting(Self.senders * Self.valuesEach + 1)
    same(first.compactMap { Int($0) }.reduce(0, +), Self.senders * Self.valuesEach * (Self.valuesEach + 1))
    for (index, recorder) in recorders.enumerated() {
      let entries = try await recorder.log.awaiting(index % 2 == 0 ? first.count : 0)
      same(entries, index % 2 == 0 ? first : Array(first.dropLast().prefix(entries.count)))
    }
    for subscription in subscriptions { subscription.cancel() }
  }
}
