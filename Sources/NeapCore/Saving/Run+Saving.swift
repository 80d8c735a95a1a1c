// A run's whole state as one value. Chains are listed flat, parents first, and refer to a table of plans, by which
// `Restoration` matches each saved stage to its place in a plan that may have changed.
extension Run {
  /// The version of the format. A later release reads every earlier one.
  static let snapshotVersion = 1

  /// Everything needed to go on from here, once the record in hand has been dealt with.
  ///
  /// It nests up to `Limits.snapshotNesting` deep.
  /// - Throws: If a stage or a source cannot be saved.
  package func saved() throws -> Value { try saved(withSources: true) }

  /// A run that goes on from what `saved()` gave.
  package convenience init(_ plan: Plan, options: RunOptions, restoring saved: Value, waker: Waker = Waker()) throws {
    try self.init(empty: plan, options: options, waker: waker)
    var restoration = Restoration(run: self, predecessor: nil)
    try restoration.restore(saved)
  }

  func saved(withSources: Bool) throws -> Value {
    settle()
    let writer = SnapshotWriter(run: self, withSources: withSources)
    let snapshot = try writer.builder.build { _ in try writer.addRun() }
    guard snapshot.isSound else { throw StreamFailure(.limit, "cannot save the run: \(snapshot.defect.message)") }
    return snapshot
  }
}

private final class SnapshotWriter {
  let run: Run
  let withSources: Bool
  let builder = ValueBuilder(maxDepth: Limits.snapshotNesting)
  var plans: [Plan] = []
  var planNumbers: [ObjectIdentifier: Int] = [:]

  init(run: Run, withSources: Bool) { (self.run, self.withSources) = (run, withSources) }

  func addRun() throws {
    try builder.object {
      builder.add("version", Value(Run.snapshotVersion))
      builder.add("clock", Value(run.clock.mode.rawValue))
      builder.add("now", Value(run.now))
      builder.add("start", Value(run.clock.start))
      builder.add("order", Value(run.order))
      builder.add("skipped", Value(run.skippedCount))
      builder.add("inputs", Value(run.inputNames.names.map { Value($0) }))
      builder.add("warnings", Value(run.warnings.sorted().map { Value($0) }))
      builder.add("ending", run.ending?.saved ?? .null)
      list("outbox", run.outbox) { builder.add([$0.value, Value($0.origin.bits)]) }
      try list("stamped", run.stampedInlets, addStamped)
      builder.key("chains")
      try builder.array { if case let root?? = run.chains.first { try addChain(root) } }
      list("plans", plans, addPlan)
      addTurns()
      builder.add("shared", try run.shared.saved())
    }
  }

  private func list<S: Sequence>(_ key: String, _ elements: S, _ add: (S.Element) throws -> Void) rethrows {
    builder.key(key)
    try builder.array { for element in elements { try add(element) } }
  }

  private func addPlan(_ plan: Plan) {
    builder.object {
      builder.add("label", Value(plan.label))
      builder.add("head", plan.headIdentity)
      list("stages", plan.stages) { builder.add($0.identity) }
    }
  }

  private func addChain(_ chain: Chain) throws {
    let number = planNumbers[ObjectIdentifier(chain.plan)] ?? plans.count
    if number == plans.count {
      planNumbers[ObjectIdentifier(chain.plan)] = number
      plans.append(chain.plan)
    }
    try builder.object {
      builder.add("id", Value(chain.id))
      builder.add("plan", Value(number))
      if let parent = chain.actor { add("parent", address: parent) }
      builder.add("name", chain.name)
      if chain.isGroup { builder.add("group", true) }
      builder.add("origin", Value(chain.origin.bits))
      if !chain.seed.isEmpty { list("seed", chain.seed, builder.add) }
      if chain.isEager { builder.add("eager", true) }
      if chain.pauses > 0 { builder.add("paused", true) }
      if chain.isFed || chain.inlet != nil { builder.add("open", true) }
      if let inlet = chain.inlet, !(inlet is StampedInlet) { try addSource(of: inlet) }
      try list("nodes", chain.nodes.lazy.compactMap { $0 }, addNode)
    }
    for case let holdings? in chain.nodes.lazy.map({ $0?.holdings }) {
      for child in holdings.children { try addChain(child) }
    }
  }

  private func addSource(of inlet: Inlet) throws {
    addTimers(of: inlet)
    guard withSources || inlet.part == nil, let source = inlet.source else { return }
    builder.add("source", try explained(inlet.part) { try source.saved().value })
  }

  private func addStamped(_ inlet: StampedInlet) throws {
    try builder.object {
      builder.add("live", Value(inlet.isLive))
      builder.add("head", inlet.part?.identity ?? .null)
      builder.add("newest", inlet.newest.map(Value.init) ?? .null)
      builder.add("time", Value(inlet.virtualTime))
      builder.add("ending", inlet.ending?.saved ?? .null)
      list("waiting", inlet.waiting.records, addHeld)
      try addSource(of: inlet)
    }
  }

  private func addNode(_ node: Node) throws {
    try builder.object {
      builder.add("index", Value(node.index))
      builder.add("origin", Value(node.origin.bits))
      let queues = node.holdings?.queues ?? []
      var holdsValues = queues.contains { !$0.isEmpty }
      if holdsValues { list("queues", queues) { queue in builder.array { for held in queue { addHeld(held) } } } }
      if !node.part.traits.contains(.stateless) {
        let snapshot = try explained(node.part, node.saved)
        builder.add("state", snapshot.value)
        holdsValues = holdsValues || snapshot.holdsValues
      }
      if holdsValues { builder.add("holds", true) }
      if node.isPaused { builder.add("paused", true) }
      if let ending = node.upstreamEnding { builder.add("upstream", ending.saved) }
      addTimers(of: node)
    }
  }

  private func addHeld(_ held: Held) {
    builder.add([held.value, Value(held.time), Value(held.origin.bits), Value(held.order)])
  }

  private func addTimers(of link: Link) {
    guard !link.timers.isEmpty else { return }
    list("timers", link.timers.handles.map { run.timers[$0] }.sorted { $0.order < $1.order }) {
      builder.add([Value($0.token), Value($0.deadline), Value($0.order)])
    }
  }

  private func addTurns() {
    list("ready", (Array(run.turns.ready) + run.turns.idle).filter(\.isLive), addAddress)
    list("parked", run.turns.parked) { blocker, waiters in
      builder.object {
        if blocker.isLive { add("blocker", address: blocker) }
        list("waiters", waiters.filter(\.isLive), addAddress)
      }
    }
  }

  private func add(_ key: String, address link: Link) {
    builder.key(key)
    addAddress(link)
  }

  /// A chain's id, then a stage's index, -1 for its inlet or -2 for its end.
  private func addAddress(_ link: Link) {
    switch link {
    case let node as Node: builder.add([Value(node.chain.id), Value(node.index)])
    case let inlet as Inlet: builder.add([Value(inlet.chain?.id ?? 0), -1])
    default: builder.add([Value((link as? Chain)?.id ?? 0), -2])
    }
  }
}

/// Runs `body`, naming the part in any error.
func explained<Result>(_ part: PlanPart?, _ body: () throws -> Result) throws -> Result {
  do {
    return try body()
  } catch {
    var failure = StreamFailure(error, as: .failed)
    (failure.operatorName, failure.path) = (part?.placement.name, part?.placement.path)
    throw failure
  }
}

extension Value {
  /// The nanoseconds, for saving.
  package init(_ time: StreamTime) { self.init(Int(time.nanoseconds)) }

  package func requireNanoseconds() throws -> StreamTime { StreamTime(nanoseconds: Int64(try requireInteger())) }

  /// A member or element of saved state, or an error if it is not there.
  package func required(_ key: String) throws -> Value {
    guard let member = self[key] else { throw StreamFailure(.unreadable, "the saved state lacks '\(key)'") }
    return member
  }

  package func required(_ index: Int) throws -> Value {
    guard let element = self[index] else { throw StreamFailure(.unreadable, "a list in the saved state is too short") }
    return element
  }
}
