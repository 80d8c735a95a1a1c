import Dispatch

extension StreamValues {
  /// Starts a run that sets a property of any object, `@Observable` ones included, on the main actor.
  ///
  /// The run does not keep the object alive, so the object may keep the subscription. It stops once the object is gone.
  @MainActor public func assign<Target: AnyObject>(
    to property: ReferenceWritableKeyPath<Target, Output>, on target: Target,
    onEnd: @escaping @MainActor (Ending) -> Void = { _ in }
  ) -> StreamSubscription {
    let set: @MainActor (Output) -> Bool = { [weak target] value in
      target?[keyPath: property] = value
      return target != nil
    }
    return assign(queue: .main) { value in
      MainActor.assumeIsolated { set(value) }
    } onEnd: { ending in
      MainActor.assumeIsolated { onEnd(ending) }
    }
  }

  /// Starts a run that sets a property of a thread-safe object, on a queue or else on the run's thread.
  ///
  /// The run does not keep the object alive, so the object may keep the subscription. It stops once the object is gone.
  public func assign<Target: AnyObject & Sendable>(
    to property: ReferenceWritableKeyPath<Target, Output> & Sendable, on target: Target, queue: DispatchQueue?,
    onEnd: @escaping @Sendable (Ending) -> Void = { _ in }
  ) -> StreamSubscription {
    let set: @Sendable (Output) -> Bool = { [weak target] value in
      target?[keyPath: property] = value
      return target != nil
    }
    return assign(queue: queue, by: set, onEnd: onEnd)
  }

  /// `set` says whether its object is still there.
  private func assign(
    queue: DispatchQueue?, by set: @escaping @Sendable (Output) -> Bool, onEnd: @escaping @Sendable (Ending) -> Void
  ) -> StreamSubscription {
    let control = RunControl()
    let subscriber = ClosureSubscriber<Output>(
      onValue: { value in
        if !set(value) { control.cancel() }
        return .none
      }, onEnd: onEnd)
    control.update { $0.demand = .unlimited }
    start(control, for: subscriber, queue: queue)
    return StreamSubscription(control)
  }
}
