import NeapSystem

/// Gives an input's records their places.
struct Numbering {
  private let name: String
  private var count = 0

  init(_ name: String) { self.name = name }

  mutating func placing(_ answer: SourceAnswer, in run: inout SourceContext) -> SourceAnswer {
    switch answer {
    case .value, .badRecord:
      count += 1
      run.setOrigin(input: name, line: count)
    default: break
    }
    return answer
  }
}

extension SourceAnswer {
  init(encoding element: some Encodable) {
    do {
      self = .value(try Value(encoding: element))
    } catch {
      self = .badRecord(error)
    }
  }
}

struct SequenceSource<Elements: IteratorProtocol>: Source where Elements.Element: Encodable {
  var elements: Elements
  var numbering: Numbering

  mutating func next(_ run: inout SourceContext) -> SourceAnswer {
    numbering.placing(elements.next().map { SourceAnswer(encoding: $0) } ?? .finished, in: &run)
  }
}

/// What is posted from other threads, for as long as it lives.
final class PushedSource: Source {
  private let mailbox = Mailbox()
  private let disconnect: @Sendable () -> Void
  private var numbering: Numbering

  init(name: String, connect: (Mailbox) -> @Sendable () -> Void) {
    numbering = Numbering(name)
    disconnect = connect(mailbox)
  }

  deinit { disconnect() }

  func next(_ run: inout SourceContext) throws -> SourceAnswer {
    numbering.placing(try mailbox.take(orWake: run.waker), in: &run)
  }
}

/// What a task posts. The task hears of each value that is wanted.
struct TaskSource: Source {
  private let mailbox = Mailbox()
  private let wishes: AsyncStream<Void>.Continuation
  private let task: Task<Void, Never>
  private var hasWished = false
  private var numbering: Numbering

  init(name: String, _ work: @escaping @Sendable (Mailbox, _ wishes: AsyncStream<Void>) async throws -> Void) {
    let (stream, wishes) = AsyncStream.makeStream(of: Void.self)
    self.wishes = wishes
    numbering = Numbering(name)
    task = Task { [mailbox] in
      do {
        try await work(mailbox, stream)
        mailbox.end(.finished)
      } catch {
        mailbox.end(.failed(StreamFailure(error, as: .failed)))
      }
    }
  }

  init<Elements: AsyncSequence & Sendable>(name: String, iterating elements: Elements)
  where Elements.Element: Encodable, Elements.AsyncIterator: SendableMetatype {
    self.init(name: name) { mailbox, wishes in
      var iterator = elements.makeAsyncIterator()
      for await _ in wishes {
        guard let element = try await iterator.next() else { return }
        mailbox.post(encoding: element)
      }
    }
  }

  mutating func next(_ run: inout SourceContext) throws -> SourceAnswer {
    let answer = try mailbox.take(orWake: run.waker)
    guard case .idle = answer else {
      hasWished = false
      return numbering.placing(answer, in: &run)
    }
    if !hasWished { wishes.yield() }
    hasWished = true
    return .idle
  }

  func close() { task.cancel() }
}
