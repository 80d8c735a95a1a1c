import Neap
import Testing

@Suite struct SwappingTests {
  let subject = StreamSubject<Int>()
  let recorder = Recorder()

  func refusal(_ subscription: StreamSubscription, to definition: StreamDefinition) async -> String {
    await #expect(throws: (any Error).self) { try await subscription.swap(to: definition) }.map { "\($0)" } ?? ""
  }

  @Test func stateIsKept() async throws {
    let subscription = try pipeline(#"{"scan": "acc + value"}"#).values(from: subject).subscribe(
      recorder, demand: .unlimited)
    [1, 2].forEach(subject.send)
    _ = try await recorder.log.awaiting(2)
    try await subscription.swap(to: pipeline(#"{"map": "value + 1"}, {"scan": "acc * value"}"#))
    subject.send(9)
    subject.finish()
    same(try await recorder.log.awaiting(4), ["1", "3", "30", "|"])
    same(await refusal(subscription, to: try pipeline("")), "the run is over, so its definition cannot be swapped")
  }

  @Test func aRefusedSwapChangesNothing() async throws {
    let seen = Log<Int>()
    let subscription = try pipeline(#"{"print": {}}, {"collect": {}}"#).values(from: subject)
      .onLog { _ in seen.add(0) }.subscribe(recorder, demand: .unlimited)
    subject.send(1)
    _ = try await seen.awaiting(1)
    same(await refusal(subscription, to: try pipeline("")).contains("'collect' holds would be lost"), true)
    subject.send(2)
    subject.finish()
    same(try await recorder.log.awaiting(2), ["[1,2]", "|"])
    subscription.cancel()
  }

  @Test func aSequenceOfDefinitionsIsFollowed() async throws {
    let (definitions, revisions) = AsyncStream.makeStream(of: StreamDefinition.self)
    let events = Log<String>()
    revisions.onTermination = { _ in events.add("let go") }
    let subscription = try pipeline("").values(from: subject)
      .swapping(to: definitions) { events.add($0 is DefinitionError ? "refused" : "\($0)") }
      .subscribe(recorder, demand: .unlimited)
    revisions.yield(StreamDefinition(operators: [.map("-value")]))
    revisions.yield(StreamDefinition(operators: [.named("nothing")]))
    _ = try await events.awaiting(1)
    subject.send(1)
    subject.finish()
    same(try await [recorder.log.awaiting(2), events.awaiting(2)], [["-1", "|"], ["refused", "let go"]])
    subscription.cancel()
  }
}
