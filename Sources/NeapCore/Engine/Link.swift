// The living parts of a run. A `Chain` is one instance of a plan: an `Inlet` if it has a source, a `Node` for each
// stage, and the chain itself as the last link, which hands values to the stage that started it.
//
// The run owns the chains and each chain owns its links. Whatever ends takes all that is upstream of it along, so the
// unowned references of a live link, which all point downstream, are good. A run is confined to one thread.

class Link {
  @exclusivity(unchecked) final var isLive = true
  /// The stage that acts on what this link receives, or nil if the consumer does.
  @exclusivity(unchecked) final var actorLink: Unmanaged<Node>?
  @exclusivity(unchecked) final var timers = TimerSet()
  /// The reasons that it has to want no values.
  @exclusivity(unchecked) final var pauses = 0

  final var actor: Node? { actorLink?.takeUnretainedValue() }

  func receive(_ value: Value, _ run: inout StageContext) throws {}
}

final class Chain: Link {
  let id: Int
  let plan: Plan
  let name: Value
  let isGroup: Bool
  let origin: Origin
  var seed: [Value] = []
  /// Of the inner stream that it is, or is part of.
  var burst: Burst?
  @exclusivity(unchecked) var isFed = false
  var inlet: Inlet?
  /// Nil where a stage has ended or has not been started.
  @exclusivity(unchecked) var nodes: ContiguousArray<Node?>
  unowned(unsafe) var previousSibling: Chain?
  unowned(unsafe) var nextSibling: Chain?

  init(id: Int, plan: Plan, parent: Node?, name: Value, isGroup: Bool, origin: Origin) {
    self.id = id
    self.plan = plan
    self.name = name
    self.isGroup = isGroup
    self.origin = origin
    burst = parent?.chain.burst
    nodes = ContiguousArray(repeating: nil, count: plan.stages.count)
    super.init()
    actorLink = parent.map(Unmanaged.passUnretained)
  }

  /// The name of the nearest group.
  var key: Value? { isGroup ? name : actor?.chain.key }

  /// Whether it has a burst of its own.
  var isEager: Bool {
    get { burst !== actor?.chain.burst }
    set { if newValue { burst = Burst() } }
  }

  var child: Child { Child(id: id, name: name) }

  /// The link that receives what the stage before `index` sends.
  func link(at index: Int) -> Link { index < nodes.count ? nodes[index] ?? self : self }

  override func receive(_ value: Value, _ run: inout StageContext) throws { try actor?.child(child, sent: value, &run) }
}

class Inlet: Link {
  let part: SourcePlan?
  let recipe: SourceRecipe
  @exclusivity(unchecked) final unowned(unsafe) var chain: Chain?
  @exclusivity(unchecked) final var source: (any Source)?
  /// The number of stages that the source may run itself.
  @exclusivity(unchecked) final var headLength = 0
  /// The index of the stage that takes the source's last answer.
  @exclusivity(unchecked) final var entry = 0
  var isIdle = false

  init(part: SourcePlan?, recipe: SourceRecipe) {
    self.part = part
    self.recipe = recipe
  }
}

/// A value that a stage keeps for later.
package struct Held {
  package let value: Value
  /// When it came.
  package let time: StreamTime
  let origin: Origin
  let order: Int
}

/// What only some stages need.
final class Holdings {
  @exclusivity(unchecked) var queues: [Queue<Held>] = []
  unowned(unsafe) var firstChild: Chain?
  unowned(unsafe) var lastChild: Chain?
  var childCount = 0

  var children: some Sequence<Chain> {
    sequence(state: firstChild) { next in
      next.map {
        next = $0.nextSibling
        return $0
      }
    }
  }

  func add(_ chain: Chain) {
    chain.previousSibling = lastChild
    if let lastChild { lastChild.nextSibling = chain } else { firstChild = chain }
    lastChild = chain
    childCount += 1
  }

  func remove(_ chain: Chain) {
    if let previous = chain.previousSibling {
      previous.nextSibling = chain.nextSibling
    } else {
      firstChild = chain.nextSibling
    }
    if let next = chain.nextSibling {
      next.previousSibling = chain.previousSibling
    } else {
      lastChild = chain.previousSibling
    }
    childCount -= 1
  }
}
