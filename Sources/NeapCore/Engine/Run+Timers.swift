/// Counts how often a timer has set another that is due at once, so that this cannot go on for ever.
struct Rearming {
  static let limit = 100_000
  var firing: ObjectIdentifier?
  var time = StreamTime.zero
  var counts: [ObjectIdentifier: Int] = [:]
}

extension Run {
  func setTimer(of link: Link, token: Int, deadline: StreamTime, order: Int) {
    removeTimer(of: link, token: token)
    link.timers.insert(timers.insert(link, token: token, deadline: deadline, order: order), for: token)
  }

  func removeTimer(of link: Link, token: Int) {
    if let handle = link.timers.remove(token) { timers.remove(handle) }
  }

  func removeTimers(of link: Link) {
    guard !link.timers.isEmpty else { return }
    for handle in link.timers.handles { timers.remove(handle) }
    link.timers = TimerSet()
  }

  func fire(_ timer: TimerHeap.Timer) -> Step? {
    let owner = timer.owner
    eventCount &+= 1
    removeTimer(of: owner, token: timer.token)
    clock.advance(to: timer.deadline)
    guard let node = owner.actor else { return pull(unsafeDowncast(owner, to: Inlet.self)) }
    options.causeObserver?.timerWillFire(order: timer.order, at: clock.time)
    rearming.firing = ObjectIdentifier(node)
    call(node) { try node.timerFired(timer.token, &$0) }
    rearming.firing = nil
    return nil
  }

  func noteTimerWithoutDelay(of node: Node, _ context: inout StageContext) {
    guard rearming.firing == ObjectIdentifier(node) else { return }
    if rearming.time != clock.time { (rearming.time, rearming.counts) = (clock.time, [:]) }
    let count = rearming.counts[ObjectIdentifier(node), default: 0] + 1
    rearming.counts[ObjectIdentifier(node)] = count
    if count > Rearming.limit {
      context.fail(StreamFailure(.limit, "a timer was set again \(Rearming.limit) times with no time passing"))
    }
  }
}
