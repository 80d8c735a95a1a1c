import CNeapJSON

/// What a run offers to a stage during one call.
///
/// Values and endings are queued, and go downstream in order after the call returns.
public struct StageContext: ~Copyable {
  unowned(unsafe) let run: Run
  var actor: Unmanaged<Node>
  /// Of the value in hand, or else of the last.
  package let origin: Origin
  /// The first value sent, if nothing was queued before it. Most calls do no more, and so never touch the work stack.
  @usableFromInline var first = Value.null
  @usableFromInline var hasFirst = false
  /// The call has done more than `first`.
  @usableFromInline var isEventful = false
  var hasEnded = false
  /// The call says that upstream has ended. If it throws, the stage has lost its chance to end itself.
  var isLastCall = false
  /// The height of the work stack before this call added to it.
  var mark = 0
  /// Why a value that was sent is no JSON, which makes the call a bad record.
  var defect: nj_status?

  @inline(__always) init(run: Run, node: Node, origin: Origin) {
    self.run = run
    actor = .passUnretained(node)
    self.origin = origin
  }

  var node: Node { actor.takeUnretainedValue() }

  /// Sends a value downstream.
  @inlinable public mutating func send(_ value: Value) {
    if !hasFirst && !isEventful && value.isSound { (first, hasFirst) = (value, true) } else { sendLater(value) }
  }

  /// Ends the stage, after what it has sent, and cancels its upstream and its timers.
  public mutating func end(_ ending: Ending = .finished) {
    queue(.end(node, ending))
    hasEnded = true
  }

  /// Fails the stream, even one that skips bad records, naming this operator and the record in hand.
  public mutating func fail(_ failure: StreamFailure) { end(.failed(run.placed(failure, at: node.part, origin))) }

  /// The time on the run's clock. While a timer fires, it is that timer's deadline.
  public var now: StreamTime { run.now }

  /// The key of the group that the stage is in, if any.
  public var key: Value? { node.chain.key }

  /// Has `timerFired` called with this token after an interval, in place of any timer that has the token.
  ///
  /// - Throws: If the clock cannot reach that time.
  public mutating func schedule(_ token: Int, after interval: StreamTime) throws {
    schedule(token, at: try now.advanced(by: interval))
  }

  /// Has `timerFired` called with this token at a time, in place of any timer that has the token.
  public mutating func schedule(_ token: Int, at deadline: StreamTime) {
    becomeEventful()
    if deadline <= now { run.noteTimerWithoutDelay(of: node, &self) }
    run.setTimer(of: node, token: token, deadline: deadline, order: run.nextOrder())
  }

  /// Cancels the timer with this token, if there is one.
  public mutating func cancelTimer(_ token: Int) {
    becomeEventful()
    run.removeTimer(of: node, token: token)
  }

  /// Tells the host's log handler something that is not data.
  public func log(_ text: String) { run.log(LogMessage(text, from: placement.name)) }

  /// Logs a warning, unless an operator of this name has given the same one in this run.
  package func warnOnce(_ text: String) {
    run.log(LogMessage(text, from: placement.name, isWarning: true))
  }

  package func hasTimer(_ token: Int) -> Bool { node.timers.contains(token) }

  package var policy: Policy { run.options.policy }

  /// The operator, as its definition has it.
  package var placement: Placement { node.part.placement }

  /// The run's scratch builder. Expressions do not use it, so they may be evaluated while it builds.
  package var builder: ValueBuilder { run.builder }

  /// An object that all the stages of a run share, such as a Lua state.
  ///
  /// - Parameters:
  ///   - owner: Tells it from other shared objects.
  ///   - name: Does the same in a checkpoint.
  ///   - make: Makes it on first use, from what it saved if the run was restored.
  package func shared<Object: SharedObject>(
    _ owner: ObjectIdentifier, name: @autoclosure () -> String, make: (Value?) throws -> Object
  ) rethrows -> Object {
    try run.shared.object(owner, name: name, make: make)
  }

  /// The same, if it has been made.
  package func existingShared<Object: SharedObject>(_ owner: ObjectIdentifier) -> Object? { run.shared.existing(owner) }

  @usableFromInline mutating func sendLater(_ value: Value) { sendLater(value, origin: origin) }

  mutating func sendLater(_ value: Value, origin: Origin) {
    queue(.send(node, value, origin))
    if !value.isSound && !hasEnded { defect = value.defect }
  }

  mutating func queue(_ work: Work) {
    becomeEventful()
    if !hasEnded { run.stack.append(work) }
  }

  mutating func becomeEventful() {
    if !isEventful { (isEventful, mark) = (true, run.stack.count) }
  }
}
