import NeapSystem

// Choosing what happens next: a timer that is due, else a source that is ready, else the passing of time.
extension Run {
  /// Does one thing, or says why it cannot.
  func takeTurn() -> Step? {
    if !turns.opened.isEmpty { turns.admitOpenedInlets() }
    var present: StreamTime?
    if let timer = timers.earliest {
      let time = clock.mode == .real ? clock.wall : clock.time
      if timer.deadline <= time { return fire(timer) }
      present = time
    }
    if !turns.parked.isEmpty, let index = turns.parked.firstIndex(where: { !blocks($0.blocker) }) {
      turns.unparkOne(at: index)
    }
    guard let link = turns.ready.popFirst() else { return passTime() }
    guard link.isLive else { return nil }
    if let node = link.actor {
      release(node)
      return nil
    }
    let inlet = unsafeDowncast(link, to: Inlet.self)
    // Only what comes from outside moves the real clock, so that items and timers keep exact time.
    if inlet.part != nil {
      if let present { clock.advance(to: present) } else { clock.noteRealTimePassing() }
    }
    return pull(inlet)
  }

  /// Gives a buffer its turn.
  private func release(_ node: Node) {
    if let blocker = blocker(from: node.next) { return turns.park(node, behind: blocker) }
    node.awaitsTurn = false
    call(node) { try node.timerFired(0, &$0) }
  }

  private func passTime() -> Step? {
    if clock.mode != .real && !hasDemand { return .idle(until: nil) }
    if chains.isEmpty || stampedInlets.contains(where: \.isLive) { return takeStampedTurn() }
    if clock.mode != .real && turns.idleCount > 0 { return .idle(until: nil) }
    if let timer = timers.earliest {
      return clock.mode == .real ? .idle(until: clock.monotonic(timer.deadline)) : fire(timer)
    }
    if turns.idleCount > 0 || !hasDemand { return .idle(until: nil) }
    let stuck = "the stream is stuck: its inputs are paused behind \(Limits.heldBeforePause) held values"
    conclude(.failed(StreamFailure(.limit, stuck)))
    return nil
  }

  /// Pulls a source once. It stays in its chain's burst for that many more turns.
  ///
  /// A seed's burst is endless. It is in memory already and must keep its order, so no pause stops it.
  @discardableResult func pull(_ inlet: Inlet, burst: Int = 0) -> Step? {
    guard let chain = inlet.chain else { return nil }
    let first = chain.link(at: 0)
    let isSeed = burst == .max
    if !isSeed, !inputsAreFinished, let blocker = blocker(from: first) {
      turns.park(inlet, behind: blocker)
      return nil
    }
    origin = chain.origin
    do {
      var answer = inputsAreFinished && !isSeed ? .finished : try ask(inlet)
      // While a source is all there is to attend to, its next turn comes at once, so it need not queue for it.
      while burst == 0, case .value(let value) = answer, isUnrivalled {
        deliver(value, origin, to: inlet.entry == 0 ? first : chain.link(at: inlet.entry))
        guard stack.isEmpty, outbox.isEmpty, isUnrivalled else {
          turns.ready.append(inlet)
          return nil
        }
        (origin, stepsLeft) = (chain.origin, stepsLeft - 1)
        if inlet.part != nil { clock.noteRealTimePassing() }
        answer = try ask(inlet)
      }
      switch answer {
      case .value(let value):
        pullAgain(inlet, burst: burst)
        if isObserved, let part = inlet.part { options.observer?.part(part, sent: value, at: timelineTime) }
        deliver(value, origin, to: inlet.entry == 0 ? first : chain.link(at: inlet.entry))
      case .badRecord(let failure):
        guard skip(failure, at: inlet.part) else { throw failure }
        pullAgain(inlet, burst: burst)
      case .wait(let deadline): setTimer(of: inlet, token: 0, deadline: deadline, order: nextOrder())
      case .idle where clock.mode != .real && liveness(of: inlet) == .recorded:
        // Reading takes no time, so it keeps its turn.
        turns.ready.prepend(inlet)
        return .idle(until: nil)
      case .idle: turns.rest(inlet)
      case .finished where pauses(atEndOf: inlet): turns.ready.prepend(inlet)
      case .finished: end(inlet, .finished)
      }
    } catch {
      end(inlet, .failed(StreamFailure(error, as: .failed)))
    }
    return nil
  }

  @inline(__always) private var isUnrivalled: Bool {
    stepsLeft > 0 && turns.ready.isEmpty && turns.parked.isEmpty && timers.isEmpty && pauseCount == 0 && hasDemand
      && !isObserved && !waker.isPending
  }

  private func pullAgain(_ inlet: Inlet, burst: Int) {
    guard burst > 0 else { return turns.ready.append(inlet) }
    inlet.chain?.burst?.ready.append((inlet, burst == .max ? burst : burst - 1))
  }

  /// A source's answer, with a bad record's places filled in.
  @inline(__always) func ask(_ inlet: Inlet, at time: StreamTime? = nil) throws -> SourceAnswer {
    var context = SourceContext(run: self, ownTime: time)
    let start = isObserved ? SystemClock.monotonic : 0
    let answer = try inlet.source?.next(&context) ?? .finished
    inlet.entry = context.isPastHead ? inlet.headLength : 0
    if isObserved, let part = inlet.part {
      options.observer?.part(part, took: SystemClock.monotonic - start, onValue: false)
    }
    if case .idle = answer { return answer }
    eventCount &+= 1
    switch answer {
    case .value(let value) where !value.isSound:
      return .badRecord(placed(value.defectFailure, at: nil, origin))
    case .badRecord(let failure): return .badRecord(placed(failure, at: nil, origin))
    default: return answer
    }
  }
}
