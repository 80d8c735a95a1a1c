import NeapSystem

/// Carries one input's values and ending from any thread to a run.
package final class Mailbox: Sendable {
  private struct State {
    var answers = Queue<SourceAnswer>()
    var ending: Ending?
    var waker: Waker?
  }

  package static let defaultCapacity = 1_000_000

  private let state = Locked(State())

  package func post(encoding element: some Encodable) {
    post(SourceAnswer(encoding: element), capacity: Self.defaultCapacity)
  }

  /// One answer too many ends the input with a failure, after those that wait.
  func post(_ answer: SourceAnswer, capacity: Int) {
    update { state in
      guard state.answers.count < capacity else {
        let fix = "read the stream faster, or start it with a 'buffer' that drops values"
        state.ending = .failed(StreamFailure(.limit, "more than \(capacity) values wait in an input; \(fix)"))
        return
      }
      state.answers.append(answer)
    }
  }

  func end(_ ending: Ending) { update { $0.ending = ending } }

  /// The next answer. After `idle`, the waker is called when there is one.
  func take(orWake waker: Waker) throws -> SourceAnswer {
    try state.withLock { state in
      if let answer = state.answers.popFirst() { return answer }
      if let failure = state.ending?.failure { throw failure }
      state.waker = waker
      return state.ending == nil ? .idle : .finished
    }
  }

  private func update(_ change: (inout State) -> Void) {
    let waker = state.withLock { state in
      if state.ending == nil { change(&state) }
      return state.waker.take()
    }
    waker?.wake()
  }
}
