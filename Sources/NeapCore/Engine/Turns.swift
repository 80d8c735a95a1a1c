/// Who is waiting to be pulled. Links that have ended are passed over when their turn comes.
struct Turns {
  /// Inlets, and buffers that have something to let out.
  var ready = Queue<Link>()
  /// Opened since the last turn.
  var opened: [Inlet] = []
  /// Those that wait for a link to want values again. They go back one a turn, as it may pause again after each.
  var parked: [(blocker: Link, waiters: Queue<Link>)] = []
  private(set) var idle: [Inlet] = []
  private(set) var idleCount = 0

  mutating func admitOpenedInlets() { opened.takeInOrder { ready.append($0) } }

  mutating func park(_ link: Link, behind blocker: Link) {
    if !parked.contains(where: { $0.blocker === blocker }) { parked.append((blocker, Queue())) }
    for index in parked.indices where parked[index].blocker === blocker { parked[index].waiters.append(link) }
  }

  mutating func unparkOne(at index: Int) {
    if let link = parked[index].waiters.popFirst() {
      // A buffer empties before its source fills it further.
      if link is Inlet { ready.append(link) } else { ready.prepend(link) }
    }
    if parked[index].waiters.isEmpty { parked.remove(at: index) }
  }

  mutating func rest(_ inlet: Inlet) {
    inlet.isIdle = true
    idleCount += 1
    idle.append(inlet)
  }

  mutating func forget(_ inlet: Inlet) {
    guard inlet.isIdle else { return }
    inlet.isIdle = false
    idleCount -= 1
    if idle.count > 2 * idleCount { idle.removeAll { !$0.isIdle } }
  }

  mutating func wakeIdleInlets() {
    for inlet in idle where inlet.isIdle {
      inlet.isIdle = false
      ready.append(inlet)
    }
    (idle, idleCount) = ([], 0)
  }
}

extension [Inlet] {
  /// Stages start from the last, but their sources take turns in the definition's order.
  mutating func takeInOrder(_ take: (Inlet) -> Void) {
    guard !isEmpty else { return }
    removeAll { !$0.isLive }
    if count > 1 { sort { $0.chain?.plan.rank ?? 0 < $1.chain?.plan.rank ?? 0 } }
    forEach(take)
    removeAll(keepingCapacity: true)
  }
}
