/// A run in progress. It is cancelled when the last reference to this goes, so keep one.
///
/// Every method may be called from any thread, and from inside the run's own callbacks.
public final class StreamSubscription: Sendable {
  let control: RunControl

  init(_ control: RunControl) { self.control = control }

  deinit { cancel() }

  /// Asks for more values, on top of those asked for already.
  public func request(_ demand: Demand) { control.update { $0.demand.add(demand) } }

  /// Stops the run and frees its timers, inputs and scripts. No ending is delivered.
  ///
  /// It does not wait, so one callback that is under way on another thread may still complete.
  public func cancel() { control.cancel() }

  /// Puts another definition in the place of the running one, between two values.
  ///
  /// Inputs stay open, and what waits in them goes through the new definition. An operator takes over the state and
  /// timers of the one that had its name, even if its arguments have changed.
  /// - Throws: If the definition cannot run on these inputs, if values that an operator holds would be lost, if a stage
  ///   cannot be saved, or if the run is over. The old definition then goes on as it was.
  public func swap(to definition: StreamDefinition) async throws { try await control.swap(to: definition) }
}
