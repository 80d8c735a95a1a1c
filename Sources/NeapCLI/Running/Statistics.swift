import Neap
import NeapSystem

/// Counts the values into and out of each source and stage, and the time that it takes.
final class Statistics: RunObserver {
  /// For all the groups and windows that run the part, and all its versions.
  private final class Tally {
    @exclusivity(unchecked) var (received, sent, nanoseconds) = (0, 0, Int64(0))
  }

  private var tallies: [ObjectIdentifier: Tally] = [:]
  private var rows: [(part: PlanPart, depth: Int)] = []
  private let start = SystemClock.monotonic

  /// Counts the parts of this plan from now on. Each goes on from the part that had its name and occurrence.
  func follow(_ plan: Plan) {
    var earlier = Dictionary(grouping: rows.reversed().map(\.part), by: \.placement.name)
    rows = Self.rows(of: plan, depth: 0)
    let carried = rows.map { row in
      let tally = earlier[row.part.placement.name]?.popLast().flatMap { tallies[ObjectIdentifier($0)] }
      return (ObjectIdentifier(row.part), tally ?? Tally())
    }
    tallies = Dictionary(carried) { first, _ in first }
  }

  private static func rows(of plan: Plan, depth: Int) -> [(part: PlanPart, depth: Int)] {
    // A stream's items are one row together.
    let head: PlanPart? = plan.source ?? (plan.operators.count < plan.stages.count ? plan.stages.first : nil)
    return (head.map { [($0, depth)] } ?? [])
      + plan.operators.flatMap { [($0, depth)] + $0.subplans.flatMap { rows(of: $0, depth: depth + 1) } }
  }

  func part(_ part: PlanPart, sent value: Value, at time: StreamTime) { tallies[ObjectIdentifier(part)]?.sent += 1 }

  func part(_ part: PlanPart, ended ending: Ending, at time: StreamTime) {}

  func part(_ part: PlanPart, took nanoseconds: Int64, onValue: Bool) {
    guard let tally = tallies[ObjectIdentifier(part)] else { return }
    tally.nanoseconds += nanoseconds
    if onValue { tally.received += 1 }
  }

  var table: String {
    var lines = [["stage", "in", "out", "time"]]
    for (part, depth) in rows {
      guard let tally = tallies[ObjectIdentifier(part)] else { continue }
      let name = String(repeating: "  ", count: depth) + part.placement.name
      lines.append([name, part is SourcePlan ? "" : "\(tally.received)", "\(tally.sent)", Self.time(tally.nanoseconds)])
    }
    lines.append(["whole run", "", "", Self.time(SystemClock.monotonic - start)])
    let widths = lines[0].indices.map { column in lines.map { $0[column].displayWidth }.max() ?? 0 }
    return lines.map { cells in
      cells.enumerated().map { column, cell in
        let padding = String(repeating: " ", count: widths[column] - cell.displayWidth)
        return column == 0 ? cell + padding : padding + cell
      }.joined(separator: "  ")
    }.joined(separator: "\n")
  }

  private static func time(_ nanoseconds: Int64) -> String {
    "\(nanoseconds / 1_000_000).\(nanoseconds / 100_000 % 10) ms"
  }
}
