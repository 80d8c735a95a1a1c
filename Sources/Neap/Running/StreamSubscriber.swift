/// Receives a run's values, never more of them than it has asked for.
///
/// Its methods are called one at a time, in order.
public protocol StreamSubscriber<Input>: Sendable {
  /// What the values are decoded as.
  associatedtype Input

  /// Takes a value, and says how many more it wants on top of those it has asked for.
  func receive(_ value: Input) -> Demand

  /// Called once, after the last value, unless the run is cancelled.
  ///
  /// An operator's ending needs no demand. That of an input is found only when the input is read, which does.
  func receive(ending: Ending)
}

struct ClosureSubscriber<Input>: StreamSubscriber {
  let onValue: @Sendable (Input) -> Demand
  let onEnd: @Sendable (Ending) -> Void

  func receive(_ value: Input) -> Demand { onValue(value) }
  func receive(ending: Ending) { onEnd(ending) }
}
