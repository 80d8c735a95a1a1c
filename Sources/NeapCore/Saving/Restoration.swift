/// Fills an empty run from a snapshot, which may be of an earlier version of its plan.
struct Restoration {
  let run: Run
  let predecessor: Run?
  var handovers: [Handover] = []
  var plans: [Value] = []
  /// By saved plan and the plan that stands in for it.
  var matches: [[Int]: [Int?]] = [:]
  /// The links that others may refer to, by their saved address.
  var links: [[Int]: Link] = [:]
  /// Starts of the stages and sources that are new, downstream first.
  var starts: [Work] = []
  /// Inlets that have their place in a queue or a timer already.
  var placed: Set<ObjectIdentifier> = []
  var inlets: [Inlet] = []

  mutating func restore(_ saved: Value) throws {
    guard let version = saved["version"]?.int, version <= Run.snapshotVersion else {
      throw StreamFailure(.unreadable, "the saved state is of a later version; upgrade Neap")
    }
    try restoreClock(saved)
    run.order = try saved.required("order").requireInteger()
    run.skippedCount = try saved.required("skipped").requireInteger()
    run.inputNames = InputNames(try list(saved, "inputs").map { try $0.requireString() })
    run.warnings = Set(try list(saved, "warnings").map { try $0.requireString() })
    run.shared = SharedObjects(restoring: try saved.required("shared"))
    for output in list(saved, "outbox") { run.outbox.append((try output.required(0).detached, try origin(output[1]))) }
    if let ending = Ending(saved: saved["ending"]) { return run.conclude(ending) }
    try restoreStamped(list(saved, "stamped"))
    plans = list(saved, "plans")
    for chain in try saved.required("chains").parts { try restoreChain(chain.value) }
    run.spareChainIDs = run.chains.indices.reversed().filter { run.chains[$0] == nil }
    restoreTurns(saved)
    if run.chains.isEmpty && !run.clock.isEventTime { run.begin() }
  }

  private func restoreClock(_ saved: Value) throws {
    let mode = try saved.required("clock").requireString()
    guard mode == run.clock.mode.rawValue || predecessor?.inputsAreFinished == true else {
      throw StreamFailure("the state is of a run on the \(mode) clock, and this one is on the \(run.clock.mode) clock")
    }
    run.clock.set(try saved.required("now").requireNanoseconds())
    run.clock.start = try saved.required("start").requireNanoseconds()
    if predecessor?.inputsAreFinished == true { run.finishInputs() }
  }

  private mutating func restoreStamped(_ inputs: [Value]) throws {
    guard inputs.map({ $0["head"] }) == run.stampedInlets.map({ $0.part?.identity }) else {
      throw StreamFailure("the inputs with 'time' are not the same as before")
    }
    for (index, saved) in inputs.enumerated() {
      let inlet = run.stampedInlets[index]
      inlet.isLive = saved["live"] == true
      inlet.newest = try? saved["newest"]?.requireNanoseconds()
      inlet.virtualTime = try saved.required("time").requireNanoseconds()
      inlet.ending = Ending(saved: saved["ending"])
      for record in list(saved, "waiting") { inlet.waiting.insert(try held(record)) }
      if inlet.ending == nil { try restoreSource(of: inlet, saved, from: predecessor?.stampedInlets[index]) }
    }
  }

  private mutating func restoreSource(of inlet: Inlet, _ saved: Value, from old: Inlet?) throws {
    if let state = saved["source"] {
      try explained(inlet.part) { try run.makeSource(of: inlet, restoring: state.detached) }
    } else if let nested = old?.source as? StreamSource, case .stream(let plan)? = inlet.part?.supply {
      inlet.source = try nested.successor(plan, in: run, handovers: &handovers)
    } else if let old, old.source != nil {
      guard old.entry == 0 else { throw StreamFailure("the run was not started as one that can be swapped") }
      handovers.append(Handover(from: old, to: inlet))
    }
  }

  private mutating func restoreChain(_ saved: Value) throws {
    let (id, number) = (try saved.required("id").requireInteger(), try saved.required("plan").requireInteger())
    guard plans.indices.contains(number), (0..<1 << 27).contains(id), id >= run.chains.count || run.chains[id] == nil
    else { throw StreamFailure(.unreadable, "the saved state is damaged") }
    let (stages, nodes) = (list(plans[number], "stages"), list(saved, "nodes"))
    let parent = saved["parent"].flatMap { links[address($0)] as? Node }
    let label = plans[number]["label"]?.string
    guard let plan = id == 0 ? run.plan : parent?.part.subplans.first(where: { $0.label == label }) else {
      for node in nodes { try checkNothingIsLost(with: node, among: stages) }
      return
    }
    let key = [number, Int(bitPattern: ObjectIdentifier(plan))]
    let found = matches[key] ?? plan.matches(for: stages)
    matches[key] = found
    let chain = run.addChain(
      plan, id: id, parent: parent, name: try saved.required("name").detached, isGroup: saved["group"] == true,
      origin: try origin(saved["origin"]))
    (chain.seed, chain.isEager) = (list(saved, "seed").map(\.detached), saved["eager"] == true)
    run.setPaused(saved["paused"] == true, child: id)

    var states = [Value?](repeating: nil, count: plan.stages.count)
    for node in nodes {
      let index = try node.required("index").requireInteger()
      if found.indices.contains(index), let match = found[index] {
        try checkSubplans(of: plan.stages[match], were: stages[index])
        states[match] = node
      } else {
        try checkNothingIsLost(with: node, among: stages)
      }
    }
    let isOpen = saved["open"] == true
    let first = isOpen ? 0 : states.firstIndex { $0 != nil }
    guard let first, isOpen || states[first]?["index"] == nodes.first?["index"] else {
      throw StreamFailure("its input has ended or not yet begun, so its first running operator must stay")
    }
    for index in (first..<states.count).reversed() { try restoreNode(states[index], in: chain, at: index) }
    guard isOpen, let inlet = run.openHead(of: chain), !(inlet is StampedInlet) else { return }
    inlets.append(inlet)
    guard plans[number]["head"] == plan.headIdentity else { return }
    try restoreSource(of: inlet, saved, from: predecessor?.chains[id]?.inlet)
    try restoreTimers(of: inlet, saved)
    if !inlet.timers.isEmpty { placed.insert(ObjectIdentifier(inlet)) }
    links[[id, -1]] = inlet
  }

  private func checkSubplans(of stage: StagePlan, were saved: Value) throws {
    guard !stage.traits.contains(.adaptsToSubplans), stage.subplanLabels != saved[2] else { return }
    throw StreamFailure("'\(stage.placement.name)' cannot gain or lose a stream while it runs; stop the run first")
  }

  private func checkNothingIsLost(with node: Value, among stages: [Value]) throws {
    guard node["holds"] == true else { return }
    let name = node["index"]?.int.flatMap { stages.indices.contains($0) ? stages[$0][0]?.string : nil }
    throw Self.loss(by: name ?? "an operator")
  }

  private static func loss(by name: String) -> StreamFailure {
    StreamFailure("the values that '\(name)' holds would be lost; keep it, or stop the run first")
  }

  private mutating func restoreNode(_ saved: Value?, in chain: Chain, at index: Int) throws {
    let node = run.addNode(to: chain, at: index)
    guard let saved else { return starts.append(.start(node)) }
    if let state = saved["state"], !node.part.traits.contains(.stateless) {
      try explained(node.part) { try node.restore(Snapshot(state.detached)) }
    } else if saved["state"] != nil && saved["holds"] == true {
      throw Self.loss(by: node.part.placement.name)
    } else if !node.part.traits.contains(.stateless) {
      starts.append(.start(node))
    }
    node.origin = try origin(saved["origin"])
    node.upstreamEnding = Ending(saved: saved["upstream"])
    for queue in list(saved, "queues") {
      var restored = Queue<Held>()
      for element in queue.parts { restored.append(try held(element.value)) }
      node.madeHoldings().queues.append(restored)
    }
    if saved["paused"] == true { run.setPaused(true, node) }
    try restoreTimers(of: node, saved)
    if !node.part.subplans.isEmpty || node.holdings != nil || node.part.traits.contains(.absorbsBackPressure) {
      links[[chain.id, saved["index"]?.int ?? 0]] = node
    }
  }

  private func restoreTimers(of link: Link, _ saved: Value) throws {
    for timer in list(saved, "timers") {
      run.setTimer(
        of: link, token: try timer.required(0).requireInteger(), deadline: try timer.required(1).requireNanoseconds(),
        order: try timer.required(2).requireInteger())
    }
  }

  private mutating func restoreTurns(_ saved: Value) {
    for link in waiters(list(saved, "ready")) { run.turns.ready.append(link) }
    for parked in list(saved, "parked") {
      for link in waiters(list(parked, "waiters")) {
        let blocker = parked["blocker"].flatMap { links[address($0)] ?? chainEnd(at: address($0)) }
        run.turns.park(link, behind: blocker ?? link)
      }
    }
    for inlet in inlets where !placed.contains(ObjectIdentifier(inlet)) { starts.append(.admit(inlet)) }
    run.stack += starts.reversed()
  }

  private mutating func waiters(_ addresses: [Value]) -> [Link] {
    let found = addresses.compactMap { links[address($0)] }
    for link in found {
      placed.insert(ObjectIdentifier(link))
      link.actor?.awaitsTurn = true
    }
    return found
  }

  private func chainEnd(at address: [Int]) -> Link? {
    address.last == -2 && run.chains.indices.contains(address[0]) ? run.chains[address[0]] : nil
  }

  private func address(_ saved: Value) -> [Int] { saved.parts.map { $0.value.int ?? 0 } }
  private func list(_ saved: Value, _ key: String) -> [Value] { saved[key]?.array ?? [] }
  private func origin(_ saved: Value?) throws -> Origin { Origin(bits: try saved?.requireInteger() ?? 0) }

  private func held(_ saved: Value) throws -> Held {
    Held(
      value: try saved.required(0).detached, time: try saved.required(1).requireNanoseconds(),
      origin: try origin(saved[2]), order: try saved.required(3).requireInteger())
  }
}
