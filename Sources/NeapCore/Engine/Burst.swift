/// The sources of one inner stream. They take turns among themselves, ahead of all others, while they are ready.
///
/// It is empty whenever the work stack is, so it is never saved.
final class Burst {
  /// Each with the number of turns that it may have after this one.
  var ready = Queue<(inlet: Inlet, left: Int)>()
  /// Opened since the last turn.
  var opened: [Inlet] = []
  var isOnStack = false

  var isEmpty: Bool { ready.isEmpty && opened.isEmpty }
}

extension Run {
  /// Has the burst take its turns once all that is stacked after this call is done.
  func expect(_ burst: Burst) {
    if !burst.isOnStack { stack.append(.pump(burst)) }
    burst.isOnStack = true
  }

  func takeTurn(in burst: Burst) {
    burst.opened.takeInOrder { inlet in
      if case .seed? = inlet.chain?.plan.head { return burst.ready.append((inlet, .max)) }
      burst.ready.append((inlet, Limits.heldBeforePause))
    }
    guard let (inlet, left) = burst.ready.popFirst() else {
      burst.isOnStack = false
      return
    }
    stack.append(.pump(burst))
    if inlet.isLive { pull(inlet, burst: left) }
  }
}
