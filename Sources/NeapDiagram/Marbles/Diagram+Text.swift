import NeapCore

extension Diagram {
  /// The diagram for a terminal with that many columns. It holds no control character but line feeds and colours.
  package func text(columns: Int, hasColour: Bool = false) -> String {
    TextDrawing(self, columns: max(columns, 48), ink: Ink(hasColour: hasColour)).text
  }
}

private struct TextDrawing {
  let diagram: Diagram
  let ink: Ink
  let labels: [String]
  let labelWidth: Int
  let layout: StepLayout

  init(_ diagram: Diagram, columns: Int, ink: Ink) {
    (self.diagram, self.ink) = (diagram, ink)
    labels = diagram.lanes.map {
      ("│ " * $0.depth + "\($0.name) \($0.detail)").withoutTrailingSpaces.clipped(toWidth: min(columns * 3 / 10, 40))
    }
    labelWidth = (labels.map(\.displayWidth).max() ?? 0) + 2
    layout = StepLayout(diagram, room: Double(min(columns, 160) - labelWidth - 2)) { Double($0.textWidth + 1) }
  }

  var text: String {
    let rows = layout.rows.map { row in
      (zip(diagram.lanes, labels).flatMap { lines(of: $0, label: $1, in: row) } + axis(of: row)).joined(separator: "\n")
    }
    let title = diagram.title.map { ink.bold($0.brief(width: 120)) }
    let blocks = [title ?? ""] + rows + [diagram.notes.joined(separator: "\n")]
    return blocks.filter { !$0.isEmpty }.joined(separator: "\n\n") + "\n"
  }

  private func lines(of lane: Diagram.Lane, label: String, in row: StepLayout.Row) -> [String] {
    let events = lane.events.filter { row.steps.contains($0.step) }
    let height = events.map { $0.kind.textLines.count }.max() ?? 1
    let (firm, dotted) = diagram.line(of: lane, in: row, layout)
    return (0..<height).map { index in
      let margin = index == 0 ? label : ("│ " * lane.depth).clipped(toWidth: labelWidth - 2)
      var (line, column) = (margin.padded(to: labelWidth), 0)
      func fill(to end: Int, with mark: String) {
        line += index == 0 ? ink.faint(mark * (end - column)) : " " * (end - column)
        column = max(column, end)
      }
      for event in events where index < event.kind.textLines.count {
        let piece = event.kind.textLines[index]
        fill(to: self.column(of: event.step, in: row) - (event.kind.textWidth - 1) / 2, with: "─")
        line += paint(piece, as: event.kind)
        column += piece.displayWidth
      }
      fill(to: Int(firm.rounded(.up)), with: "─")
      fill(to: Int(dotted.rounded(.up)), with: "┈")
      let goesOn = index == 0 && firm == row.width && row.steps.last == diagram.steps.count - 1
      return (line + (goesOn ? ink.faint("→") : "")).withoutTrailingSpaces
    }
  }

  private func paint(_ piece: String, as kind: Diagram.Event.Kind) -> String {
    switch kind {
    case .value(_, let colour): ink.coloured(piece, colour)
    case .finished: piece
    case .failed, .skipped: ink.alarm(piece)
    }
  }

  /// A tick for each instant, with a double line along the steps that share it.
  private func axis(of row: StepLayout.Row) -> [String] {
    var (ticks, times) = ("", "")
    let labels = diagram.timeLabels
    for instant in layout.instants(in: row) {
      let (first, last) = (column(of: instant.steps.lowerBound, in: row), column(of: instant.steps.upperBound, in: row))
      ticks += "─" * (first - ticks.count) + (last > first ? "╒" : "┬") + "═" * (last - first)
      if times.isEmpty || times.count < first { times = times.padded(to: first) + labels.text(for: instant.time) }
    }
    return [ticks, times].map { " " * labelWidth + ink.faint($0) }
  }

  private func column(of step: Int, in row: StepLayout.Row) -> Int { Int(layout.centre(of: step, in: row) + 0.01) }
}

extension Diagram.Event.Kind {
  fileprivate var textWidth: Int { if case .value(let marble, _) = self { marble.width + 2 } else { 1 } }

  fileprivate var textLines: [String] {
    switch self {
    case .value(let marble, _):
      let last = marble.lines.count - 1
      return marble.lines.enumerated().map { index, line in
        let (left, right) = last == 0 ? ("(", ")") : index == 0 ? ("⎛", "⎞") : index == last ? ("⎝", "⎠") : ("⎜", "⎟")
        return left + line.padded(to: marble.width) + right
      }
    case .finished: return ["┤"]
    case .failed: return ["✗"]
    case .skipped: return ["!"]
    }
  }
}
