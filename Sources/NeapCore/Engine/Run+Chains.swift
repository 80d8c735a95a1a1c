// Making and unmaking chains, and the pauses between their links.
extension Run {
  func addChain(_ plan: Plan, id: Int? = nil, parent: Node?, name: Value, isGroup: Bool, origin: Origin) -> Chain {
    let id = id ?? spareChainIDs.popLast() ?? chains.count
    let chain = Chain(id: id, plan: plan, parent: parent, name: name, isGroup: isGroup, origin: origin)
    while chains.count <= id { chains.append(nil) }
    chains[id] = chain
    parent?.madeHoldings().add(chain)
    return chain
  }

  /// Makes the stages before `end` and the source. They start from the last, so that each is ready for what comes.
  func open(_ chain: Chain, before end: Int) {
    if let burst = chain.burst { expect(burst) }
    let plan = chain.plan
    let deferrer = plan.stages[..<end].lastIndex { $0.traits.contains(.defersUpstream) && plan.canDeferUpstream }
    let indices = (deferrer ?? 0)..<end
    for index in indices.reversed() { addNode(to: chain, at: index) }
    if deferrer == nil, let inlet = openHead(of: chain) { stack.append(.admit(inlet)) }
    for case let node? in chain.nodes[indices] { stack.append(.start(node)) }
  }

  @discardableResult func addNode(to chain: Chain, at index: Int) -> Node {
    let node = Node.make(in: chain, at: index)
    chain.nodes[index] = node
    if node.part.traits.contains(.absorbsBackPressure) { absorberCount += 1 }
    return node
  }

  func openHead(of chain: Chain) -> Inlet? {
    switch chain.plan.head {
    case .fed: chain.isFed = true
    case .series: chain.nodes[0]?.upstreamEnding = .finished
    case .seed: chain.inlet = Inlet(part: nil, recipe: SourceRecipe { [seed = chain.seed] in ArraySource(seed) })
    case .value(let value, let number):
      chain.inlet = Inlet(part: nil, recipe: SourceRecipe { ArraySource([value], name: "stream", firstLine: number) })
    case .source(let part):
      chain.inlet = stampedInlets.first { $0.part === part } ?? Inlet(part: part, recipe: recipe(for: part))
    }
    chain.inlet?.chain = chain
    return chain.inlet
  }

  func recipe(for part: SourcePlan) -> SourceRecipe {
    switch part.supply {
    case .own(let recipe): recipe
    case .input(let name): options.inputs[name] ?? SourceRecipe { ArraySource([]) }
    case .stream(let plan): SourceRecipe { StreamSource(plan) }
    }
  }

  /// Cancels the chain's source and the stages before `end`.
  func retire(_ chain: Chain, before end: Int) {
    if let inlet = chain.inlet.take() { retire(inlet) }
    // What has ended is always a chain's beginning, so the first gap from the back is the end of the work.
    for index in (0..<end).reversed() {
      guard let node = chain.nodes[index] else { break }
      while let child = node.holdings?.firstChild { remove(child) }
      if node.isPaused { setPaused(false, node) }
      if node.part.traits.contains(.absorbsBackPressure) { absorberCount -= 1 }
      removeTimers(of: node)
      if !rearming.counts.isEmpty { rearming.counts[ObjectIdentifier(node)] = nil }
      node.isLive = false
      chain.nodes[index] = nil
    }
    chain.isFed = false
  }

  func retire(_ inlet: Inlet) {
    guard inlet.isLive else { return }
    inlet.isLive = false
    inlet.source?.close()
    inlet.source = nil
    removeTimers(of: inlet)
    turns.forget(inlet)
  }

  func remove(_ chain: Chain) {
    retire(chain, before: chain.nodes.count)
    setPaused(false, child: chain.id)
    chain.actor?.holdings?.remove(chain)
    chain.isLive = false
    chains[chain.id] = nil
    spareChainIDs.append(chain.id)
  }

  /// A pause inside a fed chain also pauses the stage that feeds it.
  func setPaused(_ isPaused: Bool, _ node: Node) {
    node.isPaused = isPaused
    var link: Node? = node
    while let node = link {
      node.pauses += isPaused ? 1 : -1
      pauseCount += isPaused ? 1 : -1
      guard case .fed = node.chain.plan.head else { break }
      link = node.chain.actor
    }
  }

  func setPaused(_ isPaused: Bool, child: Int) {
    guard let chain = chains[child], isPaused != (chain.pauses > 0) else { return }
    chain.pauses = isPaused ? 1 : 0
    pauseCount += isPaused ? 1 : -1
  }

  /// Whether the link itself wants no values.
  func blocks(_ link: Link) -> Bool { link.isLive && (link.pauses > 0 || link.actor == nil && !hasDemand) }

  /// The nearest link, from this one down, that wants no values, unless a buffer comes first.
  func blocker(from link: Link) -> Link? {
    guard pauseCount > 0 || !hasDemand else { return nil }
    var link = link
    while !blocks(link) {
      guard let node = link.actor, !(node === link && node.part.traits.contains(.absorbsBackPressure)) else {
        return nil
      }
      link = node.next
    }
    return link
  }
}
