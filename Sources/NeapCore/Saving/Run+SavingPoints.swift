// What a driver needs to know to choose the moments at which it saves.
extension Run {
  package var hasEnded: Bool { ending != nil }

  /// Whether a failure is on its way out, behind held values. A run that is restored from here can only fail.
  package var isFailing: Bool {
    if stampedInlets.contains(where: { $0.isLive && $0.ending?.failure != nil }) { return true }
    guard case let root?? = chains.first, case let first?? = root.nodes.first(where: { $0 != nil }) else {
      return false
    }
    let recovers = first.part.traits.contains(.restartsUpstream) || first.holdings?.firstChild != nil
    return first.upstreamEnding?.failure != nil && !recovers
  }

  /// Whether `advance` has just said `.busy` because of `pausesAtEndOfInput`. A run that is saved now reads whatever
  /// is added to its input later.
  package func takeEndOfInput() -> Bool {
    defer { isAtEndOfInput = false }
    return isAtEndOfInput
  }

  /// Whether the run holds back the end of this source. If so the source is asked again.
  func pauses(atEndOf inlet: Inlet) -> Bool {
    guard pausesAtEndOfInput, let part = inlet.part, part === plan.source else { return false }
    (pausesAtEndOfInput, isAtEndOfInput) = (false, plan.sources.count == 1)
    waker.wake()
    return true
  }
}

extension SourceContext {
  /// Whether the answer `.finished` would only mark the end of the input, after which the source is asked again.
  package var pausesAtEndOfInput: Bool {
    run.pausesAtEndOfInput && run.plan.source != nil && run.plan.sources.count == 1
  }
}
