import NeapSystem

/// One run of a plan, confined to one thread. Its driver calls `advance` whenever it wants a value.
///
/// All that happens in answer to one record or timer is done, depth first, before the next is looked at.
package final class Run {
  /// What came of a call to `advance`.
  package enum Step {
    case value(Value)
    /// Every later call says the same.
    case ended(Ending)
    /// Nothing can happen until `waker` is woken, or `SystemClock.monotonic` reaches the deadline.
    case idle(until: Int64?)
    /// There is more to do. This is the driver's chance to look after its own affairs.
    case busy
  }

  package let plan: Plan
  package let options: RunOptions
  package let waker: Waker
  package internal(set) var skippedCount = 0
  /// Grows whenever a source gives something or a timer fires.
  @exclusivity(unchecked) package internal(set) var eventCount = 0
  /// Stop once when the only source has ended, before the stages hear of it. See `takeEndOfInput()`.
  package var pausesAtEndOfInput = false
  @exclusivity(unchecked) var isAtEndOfInput = false

  @exclusivity(unchecked) var stack: ContiguousArray<Work> = []
  @exclusivity(unchecked) var outbox = Queue<(value: Value, origin: Origin)>()
  @exclusivity(unchecked) var ending: Ending?
  @exclusivity(unchecked) var clock: RunClock
  @exclusivity(unchecked) var timers = TimerHeap()
  @exclusivity(unchecked) var turns = Turns()
  @exclusivity(unchecked) var inputNames = InputNames()
  /// Of the answer that a source is giving.
  @exclusivity(unchecked) var origin = Origin.unknown
  @exclusivity(unchecked) var outputOrigin = Origin.unknown
  @exclusivity(unchecked) var hasDemand = true
  /// Of the current call to `advance`.
  @exclusivity(unchecked) var stepsLeft = 0
  /// The number of links that want no values.
  @exclusivity(unchecked) var pauseCount = 0
  @exclusivity(unchecked) var inputsAreFinished = false
  /// Counts timers and held values, to keep their order.
  @exclusivity(unchecked) var order = 0
  /// By id. The first is the whole pipeline.
  @exclusivity(unchecked) var chains: ContiguousArray<Chain?> = []
  var spareChainIDs: [Int] = []
  /// The number of stages that absorb back-pressure.
  var absorberCount = 0
  var stampedInlets: [StampedInlet] = []
  var rearming = Rearming()
  var shared = SharedObjects()
  var warnings: Set<String> = []
  let builder = ValueBuilder()
  let isObserved: Bool

  /// A run that has done nothing yet.
  ///
  /// - Throws: A `DefinitionError` if the plan cannot run on the inputs in `options`.
  package convenience init(_ plan: Plan, options: RunOptions, waker: Waker = Waker()) throws {
    try self.init(empty: plan, options: options, waker: waker)
    if !clock.isEventTime { begin() }
  }

  init(empty plan: Plan, options: RunOptions, waker: Waker) throws {
    let faults = plan.faults(inputs: options.inputs)
    guard faults.isEmpty else { throw DefinitionError(problems: faults) }
    self.plan = plan
    self.options = options
    self.waker = waker
    isObserved = options.observer != nil
    let stamped = plan.sources.filter { $0.time != nil }
    clock = RunClock(!stamped.isEmpty ? .event : options.clock == .real ? .real : .virtual)
    stampedInlets = stamped.compactMap { part in part.time.map { StampedInlet(part, $0, recipe: recipe(for: part)) } }
  }

  deinit { cancel() }

  /// The time on the run's clock.
  package var now: StreamTime { clock.now() }

  /// The time as a timeline gives it: on the real clock, since the run began.
  package var timelineTime: StreamTime { now - clock.start }

  /// Where the value that `advance` last gave came from.
  package var outputPlace: (input: String, line: Int?)? { inputNames.place(of: outputOrigin) }

  /// Whether it is between two records, with no output waiting: the moment at which saving costs least.
  package var isSettled: Bool { stack.isEmpty && outbox.isEmpty }

  /// Whether any of its sources gives values as things happen, so that it may never end.
  package var isLive: Bool { options.follows || hasLiveSource(plan) }

  private func hasLiveSource(_ plan: Plan) -> Bool {
    plan.sources.contains { source in
      if case .stream(let inner) = source.supply {
        hasLiveSource(inner)
      } else {
        recipe(for: source).liveness != .recorded
      }
    }
  }

  /// Makes a bad record of the value that `advance` last gave, which its consumer cannot take.
  package func reject(output: Value, _ failure: StreamFailure) {
    var failure = placed(failure, at: nil, outputOrigin)
    failure.record = failure.record ?? output
    guard !skip(failure, at: nil) else { return }
    outbox = Queue()
    conclude(.failed(failure))
  }

  /// Whether it has no stages and no timers left.
  package var isEmpty: Bool { timers.isEmpty && chains.allSatisfy { $0 == nil } }

  /// Does at most `steps` pieces of work, and stops at the first output.
  ///
  /// Without demand it gives no value and pulls no source, but for those behind a buffer. It can still end.
  package func advance(hasDemand: Bool = true, steps: Int = 4096) -> Step {
    self.hasDemand = hasDemand
    stepsLeft = steps
    while stepsLeft > 0 {
      stepsLeft -= 1
      if hasDemand, let output = outbox.popFirst() {
        outputOrigin = output.origin
        return .value(output.value)
      }
      if let ending, outbox.isEmpty { return .ended(ending) }
      if waker.takeWake() {
        turns.wakeIdleInlets()
        return .busy
      }
      if !hasDemand && (ending != nil || absorberCount == 0 && !canWorkWithoutDemand) { return .idle(until: nil) }
      if let work = stack.popLast() {
        perform(work)
      } else if let pause = takeTurn() {
        return pause
      }
    }
    return .busy
  }

  private var canWorkWithoutDemand: Bool {
    guard outbox.isEmpty, let work = stack.last else { return false }
    if case .pump(let burst) = work { return burst.isEmpty }
    return true
  }

  /// Runs to the end on this thread, blocking whenever the run is idle.
  package func drain(_ consume: (Value) throws -> Void) rethrows -> Ending {
    while true {
      switch advance() {
      case .value(let value): try consume(value)
      case .ended(let ending): return ending
      case .idle(let deadline): waker.wait(until: deadline)
      case .busy: break
      }
    }
  }

  /// Ends every input, and those not yet opened, so that held values come out. Timers no longer wait for real time.
  package func finishInputs() {
    settle()
    inputsAreFinished = true
    if clock.mode == .real {
      clock.advance(to: now)
      clock.mode = .virtual
    }
    for case let inlet? in chains.map({ $0?.inlet }) where !inlet.timers.isEmpty {
      removeTimer(of: inlet, token: 0)
      turns.ready.append(inlet)
    }
    turns.wakeIdleInlets()
  }

  /// Frees all timers, sources and scripts at once. The run then says that it has finished.
  package func cancel() {
    outbox = Queue()
    conclude(ending ?? .finished)
  }

  func begin() {
    let root = addChain(plan, parent: nil, name: .null, isGroup: false, origin: .unknown)
    stack.append(.open(root, before: plan.stages.count))
  }

  func conclude(_ ending: Ending) {
    self.ending = ending
    if case let root?? = chains.first { remove(root) }
    for inlet in stampedInlets { retire(inlet) }
    (stack, turns, stampedInlets, shared) = ([], Turns(), [], SharedObjects())
  }

  /// Finishes what the last record or timer set going, keeping any output for later.
  func settle() {
    hasDemand = true
    while let work = stack.popLast() { perform(work) }
    turns.admitOpenedInlets()
  }

  func log(_ message: LogMessage) {
    if !message.isWarning || warnings.insert(message.description).inserted { options.log(message) }
  }

  func nextOrder() -> Int {
    order += 1
    return order
  }
}
