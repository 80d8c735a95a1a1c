/// An open source that is to move from one run to the next.
struct Handover {
  let from: Inlet
  let to: Inlet
}

extension Run {
  /// A run of another plan that takes over this one's sources and state, between two records. This one is cancelled.
  ///
  /// - Throws: If held values would be lost, records would be read twice, state cannot be carried over, or a new stage
  ///   or source cannot start. This run is then as it was.
  package func swapped(to plan: Plan, policy: Policy? = nil) throws -> Run {
    try checkSources(of: plan, besides: self.plan.vitalSources)
    var options = options
    options.policy = policy ?? options.policy
    var handovers: [Handover] = []
    let successor = try successor(plan, options: options, handovers: &handovers)
    for handover in handovers where handover.to.isLive { handover.to.source = handover.from.source.take() }
    successor.pausesAtEndOfInput = pausesAtEndOfInput
    cancel()
    return successor
  }

  /// A run that lacks only the sources in `handovers`.
  func successor(_ plan: Plan, options: RunOptions, handovers: inout [Handover]) throws -> Run {
    let successor = try Run(empty: plan, options: options, waker: waker)
    var restoration = Restoration(run: successor, predecessor: self)
    try restoration.restore(saved(withSources: false))
    try checkNothingIsReadAgain(by: plan, after: restoration.handovers)
    successor.settle()
    if ending == nil, let failure = successor.ending?.failure { throw failure }
    handovers += restoration.handovers
    return successor
  }

  /// A source whose options have changed starts anew. With the same first argument, it would give the same records.
  private func checkNothingIsReadAgain(by plan: Plan, after handovers: [Handover]) throws {
    func subject(_ part: SourcePlan) -> Value {
      [Value(part.placement.name), part.placement.json.parts.first { _ in true }?.value ?? .null]
    }
    let (moving, subjects) = (Set(handovers.map { ObjectIdentifier($0.from) }), Set(plan.sources.map(subject)))
    for case let inlet? in chains.lazy.map({ $0?.inlet }) where !moving.contains(ObjectIdentifier(inlet)) {
      guard let part = inlet.part, inlet.isMidway, subjects.contains(subject(part)) else { continue }
      try explained(part) {
        throw StreamFailure("it would be read again from its start; keep it, or stop the run first")
      }
    }
  }
}

extension Inlet {
  /// It has a position of its own in records that could be read again.
  fileprivate var isMidway: Bool {
    guard let source, !(source is StreamSource) else { return false }
    return recipe.liveness != .live && (self as? StampedInlet)?.ending == nil
  }
}
