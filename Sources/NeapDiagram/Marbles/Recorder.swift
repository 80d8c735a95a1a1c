import NeapCore
import NeapSystem

extension Diagram {
  /// Where a stream that goes on is cut.
  package struct Extent {
    /// The most values in one lane.
    package var limit: Int
    /// The time from the start.
    package var until: StreamTime?
    /// Asked between steps, and whenever the run is woken.
    package var isStopped: () -> Bool

    package init(limit: Int, until: StreamTime? = nil, isStopped: @escaping () -> Bool = { false }) {
      (self.limit, self.until, self.isStopped) = (limit, until, isStopped)
    }
  }

  /// Runs a plan on this thread, and records it.
  ///
  /// - Throws: A `DefinitionError` if the plan cannot run. A failure of the stream is part of the diagram.
  package init(running plan: Plan, options: RunOptions, extent: Extent, waker: Waker = Waker()) throws {
    let recorder = Recorder(plan, extent: extent)
    var options = options
    options.observer = recorder
    options.skipped = recorder.skipped
    self = recorder.record(try Run(plan, options: options, waker: waker))
  }
}

private final class Recorder: RunObserver {
  /// What is known of a lane's part, to guess which value a later one stems from.
  private struct Memory {
    var valueCount = 0
    var colourByText: [String: Int] = [:]
    var lastColour: Int?
    var isAnsweringValue = false
  }

  private let extent: Diagram.Extent
  private let laneIndices: [ObjectIdentifier: Int]
  private weak var run: Run?
  private var diagram = Diagram()
  private var memories: [Memory]
  private var lastLane = -1
  /// The value that was sent last, until a stage has received it.
  private var inFlight: (text: String, colour: Int)?
  private var colourCount = 0

  init(_ plan: Plan, extent: Diagram.Extent) {
    let lanes = plan.lanes()
    self.extent = extent
    laneIndices = Dictionary(lanes.enumerated().map { (ObjectIdentifier($1.part), $0) }) { first, _ in first }
    memories = lanes.map { _ in Memory() }
    diagram.lanes = lanes.map(\.lane)
    if plan.sources.allSatisfy({ $0.time == nil }) { diagram.steps = [.zero] }
  }

  func record(_ run: Run) -> Diagram {
    self.run = run
    defer { run.cancel() }
    let until = run.options.clock == .real ? extent.until : nil
    let wallLimit = until.map { (StreamTime(nanoseconds: SystemClock.monotonic) + $0).nanoseconds }
    while reaches(run.timelineTime) {
      switch run.advance(steps: 1) {
      case .ended(let ending):
        if diagram.cut == nil { diagram.failure = ending.failure }
        return diagram
      case .idle(let deadline):
        run.waker.wait(until: [deadline, wallLimit].compactMap { $0 }.min())
        if let wallLimit, SystemClock.monotonic >= wallLimit { cutAtTimeLimit() }
      case .value, .busy: break
      }
      if diagram.cut == nil, extent.isStopped() { diagram.cut = "Stopped here; the stream goes on." }
    }
    return diagram
  }

  func part(_ part: PlanPart, sent value: Value, at time: StreamTime) {
    guard let lane = laneIndices[ObjectIdentifier(part)], reaches(time) else { return }
    guard memories[lane].valueCount < extent.limit else { return cutAtLimit(of: "value", in: lane) }
    memories[lane].valueCount += 1
    let marble = Marble(value)
    let colour = colour(of: marble, in: lane)
    inFlight = lane == memories.count - 1 ? nil : (marble.text, colour)
    add(.value(marble, colour: colour), to: lane, at: time)
  }

  func part(_ part: PlanPart, ended ending: Ending, at time: StreamTime) {
    guard let lane = laneIndices[ObjectIdentifier(part)] else { return }
    addMark(ending.failure.map { .failed($0.message.brief(width: 400)) } ?? .finished, to: lane, at: time)
  }

  func part(_ part: PlanPart, took nanoseconds: Int64, onValue: Bool) {
    guard let lane = laneIndices[ObjectIdentifier(part)] else { return }
    memories[lane].isAnsweringValue = inFlight != nil
    guard let (text, colour) = inFlight.take() else { return }
    memories[lane].colourByText[text] = colour
    memories[lane].lastColour = colour
  }

  func skipped(_ failure: StreamFailure) {
    let lane = diagram.lanes.firstIndex { $0.path == failure.path } ?? 0
    addMark(.skipped(failure.description.brief(width: 300)), to: lane, at: run?.timelineTime ?? .zero)
  }

  /// An answer has the colour of what it answers, and a value that was held back keeps its own.
  private func colour(of marble: Marble, in lane: Int) -> Int {
    let memory = memories[lane]
    let held = memory.isAnsweringValue ? nil : memory.colourByText[marble.text]
    if !diagram.lanes[lane].isInput, let colour = held ?? memory.lastColour { return colour }
    defer { colourCount += 1 }
    return colourCount % SVG.colourCount
  }

  private func addMark(_ kind: Diagram.Event.Kind, to lane: Int, at time: StreamTime) {
    guard reaches(time) else { return }
    let markCount = diagram.lanes[lane].events.count - memories[lane].valueCount
    guard markCount <= extent.limit else { return cutAtLimit(of: "ending or bad record", in: lane) }
    add(kind, to: lane, at: time)
  }

  /// Effects flow down, so an event that is not below the last one begins a step.
  private func add(_ kind: Diagram.Event.Kind, to lane: Int, at time: StreamTime) {
    if diagram.steps.last != time || lane <= lastLane { diagram.steps.append(time) }
    lastLane = lane
    diagram.lanes[lane].events.append(Diagram.Event(step: diagram.steps.count - 1, kind: kind))
  }

  /// Whether the diagram goes on to this time. If not, it is cut.
  private func reaches(_ time: StreamTime) -> Bool {
    if let until = extent.until, let start = diagram.steps.first, time - start > until { cutAtTimeLimit() }
    return diagram.cut == nil
  }

  private func cutAtTimeLimit() {
    guard diagram.cut == nil, let until = extent.until else { return }
    diagram.steps.append((diagram.steps.first ?? .zero) + until)
    diagram.cut = "Cut after \(until) s; the stream goes on."
  }

  private func cutAtLimit(of thing: String, in lane: Int) {
    diagram.cut = "Cut after \(thing) \(extent.limit) of \(diagram.lanes[lane].name); the stream goes on."
  }
}
