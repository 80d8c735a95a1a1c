import NeapCore

/// Places a diagram's steps along the time axis: in proportion to time where there is room, and never overlapping.
///
/// What is too long for one row goes on in the next, as music does.
struct StepLayout {
  struct Row {
    let steps: Range<Int>
    /// Where it starts on the unbroken axis.
    let offset: Double
    let width: Double
  }

  /// Steps that share a time.
  struct Instant {
    let time: StreamTime
    let steps: ClosedRange<Int>
  }

  private let times: [StreamTime]
  private let widths: [Double]
  private var centres: [Double] = []
  private(set) var rows: [Row] = []

  /// - Parameters:
  ///   - diagram: Whose steps to place.
  ///   - room: The most that a row may take.
  ///   - width: The space that an event needs, with its margins.
  init(_ diagram: Diagram, room: Double, width: (Diagram.Event.Kind) -> Double) {
    var widths = diagram.steps.map { _ in width(.finished) }
    for event in diagram.lanes.flatMap(\.events) { widths[event.step] = max(widths[event.step], width(event.kind)) }
    (times, self.widths) = (diagram.steps, widths)
    centres = centres(at: scale(for: room))
    var first = 0
    for step in times.indices where step == times.count - 1 || right(step + 1) - left(first) > room {
      rows.append(Row(steps: first..<step + 1, offset: left(first), width: right(step) - left(first)))
      first = step + 1
    }
  }

  func centre(of step: Int, in row: Row) -> Double { centres[step] - row.offset }

  func instants(in row: Row) -> [Instant] {
    let firsts = row.steps.filter { $0 == row.steps.first || times[$0] != times[$0 - 1] }
    return zip(firsts, firsts.dropFirst() + [row.steps.upperBound]).map { Instant(time: times[$0], steps: $0...$1 - 1) }
  }

  func edges(of instant: Instant, in row: Row) -> (left: Double, right: Double) {
    (left(instant.steps.lowerBound) - row.offset, right(instant.steps.upperBound) - row.offset)
  }

  private func left(_ step: Int) -> Double { centres[step] - widths[step] / 2 }
  private func right(_ step: Int) -> Double { centres[step] + widths[step] / 2 }

  /// The length of a second.
  private func scale(for room: Double) -> Double {
    let packed = centres(at: 0)
    let instants = instants(in: Row(steps: times.indices, offset: 0, width: 0))
    let needs = zip(instants, instants.dropFirst()).map {
      (packed[$1.steps.lowerBound] - packed[$0.steps.lowerBound]) / ($1.time - $0.time).seconds
    }
    guard let exact = needs.max() else { return 0 }
    if length(at: exact) <= room { return exact * max(1, (0.7 * room / length(at: exact)).rounded(.down)) }
    let budget = length(at: 0) <= room ? room : length(at: 0) * 1.25
    var (low, high) = (0.0, exact)
    for _ in 0..<80 {
      let middle = (low + high) / 2
      if length(at: middle) < budget { low = middle } else { high = middle }
    }
    return low
  }

  private func length(at scale: Double) -> Double { (centres(at: scale).last ?? 0) + (widths.last ?? 0) / 2 }

  private func centres(at scale: Double) -> [Double] {
    var centres = widths.prefix(1).map { $0 / 2 }
    var instant = 0
    for step in times.indices.dropFirst() {
      let beside = centres[step - 1] + (widths[step - 1] + widths[step]) / 2
      centres.append(max(beside, centres[instant] + scale * (times[step] - times[instant]).seconds))
      if times[step] != times[instant] { instant = step }
    }
    return centres
  }
}

extension Diagram {
  /// How far a lane's line goes in a row: firmly while it is known to be alive, then dotted if it was cancelled.
  func line(of lane: Lane, in row: StepLayout.Row, _ layout: StepLayout) -> (firm: Double, dotted: Double) {
    // In a group or a window, another copy of the stage may start at any time.
    let isOpen = cut != nil && (lane.lastStep == nil || lane.depth > 0 && !lane.isInput)
    let last = isOpen ? steps.count : lane.events.last?.step ?? -1
    let firm = row.steps.contains(last) ? layout.centre(of: last, in: row) : last < row.steps.lowerBound ? 0 : row.width
    return (firm, lane.lastStep == nil ? row.width : firm)
  }
}
