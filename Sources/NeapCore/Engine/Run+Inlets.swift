// Opening and ending sources.
extension Run {
  func admit(_ inlet: Inlet) {
    guard let chain = inlet.chain, !(inlet is StampedInlet) else { return }
    do {
      if inlet.source == nil { try makeSource(of: inlet) }
    } catch {
      return end(inlet, .failed(StreamFailure(error, as: .failed)))
    }
    guard let burst = chain.burst else { return turns.opened.append(inlet) }
    burst.opened.append(inlet)
    expect(burst)
  }

  func makeSource(of inlet: Inlet, restoring saved: Value? = nil) throws {
    inlet.source = try (options.follows ? inlet.recipe.makeFollowing ?? inlet.recipe.make : inlet.recipe.make)()
    if let saved { try inlet.source?.restore(Snapshot(saved)) }
    guard options.threads > 1, var source = inlet.source as? any ParallelSource else { return }
    let head = PerRecordPlan(stages: parallelHead(of: inlet), policy: options.policy)
    inlet.source = nil
    source.offer(head, threads: options.threads)
    inlet.headLength = head.stages.count
    inlet.source = source
  }

  /// The first stages that another thread can run with the same results.
  private func parallelHead(of inlet: Inlet) -> [StagePlan] {
    guard !isObserved, !options.isSwappable, let part = inlet.part else { return [] }
    // Sources take turns record by record, so the order of several depends on the records that a stage drops.
    guard let stages = part.time?.parse ?? (plan.source === part && plan.sources.count == 1 ? plan.stages : nil) else {
      return []
    }
    let skips = part.placement.skips ?? plan.skips
    return Array(stages.prefix { $0.traits.contains(.perRecord) && $0.placement.skips ?? plan.skips == skips })
  }

  func liveness(of inlet: Inlet) -> SourceRecipe.Liveness { options.follows ? .followed : inlet.recipe.liveness }

  func end(_ inlet: Inlet, _ ending: Ending) {
    guard let chain = inlet.chain else { return retire(inlet) }
    if isObserved, let part = inlet.part { options.observer?.part(part, ended: ending, at: timelineTime) }
    retire(chain, before: 0)
    announce(ending, to: chain.link(at: 0))
  }
}
