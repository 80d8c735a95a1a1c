import NeapCore

extension Diagram {
  /// The diagram as an SVG file.
  package var svg: String {
    var drawing = SVGDrawing(self)
    return drawing.document()
  }
}

private struct SVGDrawing {
  private static let widest = 1080.0
  private static let indent = 14.0
  private static let detailColumns = 26

  let diagram: Diagram
  let layout: StepLayout
  /// Where the lines begin.
  let left: Double
  var svg = SVG()

  init(_ diagram: Diagram) {
    self.diagram = diagram
    let labelWidths = diagram.lanes.map { lane in
      max(SVG.width(of: lane.name), SVG.width(of: lane.detail.clipped(toWidth: Self.detailColumns)))
        + Self.indent(of: lane)
    }
    left = SVG.margin + (labelWidths.max() ?? 0) + 20
    layout = StepLayout(diagram, room: Self.widest - left - 2 * SVG.margin) { $0.size.width + 8 }
  }

  private static func indent(of lane: Diagram.Lane) -> Double { Double(min(lane.depth, 8)) * indent }

  mutating func document() -> String {
    let width = max(left + (layout.rows.map(\.width).max() ?? 0) + 2 * SVG.margin, 480)
    var y = svg.heading(diagram.title, width: width)
    for row in layout.rows { y = draw(row, at: y) + 16 }
    return svg.document(title: diagram.title ?? "Marble diagram", notes: diagram.notes, width: width, height: y - 16)
  }

  /// Gives the bottom of what it has drawn.
  private mutating func draw(_ row: StepLayout.Row, at top: Double) -> Double {
    let events = diagram.lanes.map { $0.events.filter { row.steps.contains($0.step) } }
    let heights = events.map { max($0.map(\.kind.size.height).max() ?? 0, 30) + 18 }
    let bottom = top + heights.reduce(0, +)
    drawAxis(of: row, from: top, to: bottom)
    var y = top
    for (index, lane) in diagram.lanes.enumerated() {
      let middle = y + heights[index] / 2
      drawLabel(of: lane, from: y, height: heights[index])
      drawLine(of: lane, in: row, y: middle)
      for event in events[index] { draw(event.kind, x: left + layout.centre(of: event.step, in: row), y: middle) }
      y += heights[index]
    }
    return bottom + 22
  }

  /// Steps that share an instant stand on one band.
  private mutating func drawAxis(of row: StepLayout.Row, from top: Double, to bottom: Double) {
    let labels = diagram.timeLabels
    var free = 0.0
    for instant in layout.instants(in: row) {
      let edges = layout.edges(of: instant, in: row)
      let x = left + (edges.left + edges.right) / 2
      if instant.steps.count > 1 {
        let width = edges.right - edges.left - 2
        svg.box(x: x - width / 2, y: top, width: width, height: bottom - top, radius: 8, "band")
      } else {
        svg.line([(x, top), (x, bottom)], "grid")
      }
      let label = labels.text(for: instant.time)
      guard x - SVG.width(of: label) / 2 >= free else { continue }
      svg.text(label, x: x, y: bottom + 13, anchor: .middle, "faint")
      free = x + SVG.width(of: label) / 2 + 8
    }
  }

  private mutating func drawLabel(of lane: Diagram.Lane, from top: Double, height: Double) {
    let (x, y) = (SVG.margin + Self.indent(of: lane), top + height / 2)
    for guide in stride(from: SVG.margin + 2, to: x, by: Self.indent) {
      svg.line([(guide, top + 4), (guide, top + height - 4)], "rail")
    }
    svg.group(tip: "\(lane.path): \(lane.name) \(lane.detail)".withoutTrailingSpaces) { svg in
      svg.text(lane.name, x: x, y: lane.detail.isEmpty ? y : y - 8, "name")
      svg.text(lane.detail.clipped(toWidth: Self.detailColumns), x: x, y: y + 8, "faint")
    }
  }

  private mutating func drawLine(of lane: Diagram.Lane, in row: StepLayout.Row, y: Double) {
    let (firm, dotted) = diagram.line(of: lane, in: row, layout)
    if dotted > firm { svg.line([(left + firm, y), (left + dotted, y)], "rail dotted") }
    let end = left + firm + (firm == row.width ? 14 : 0)
    if firm > 0 { svg.line([(left, y), (end, y)], "rail") }
    if firm == row.width { svg.line([(end - 5, y - 5), (end, y), (end - 5, y + 5)], "rail") }
  }

  private mutating func draw(_ kind: Diagram.Event.Kind, x: Double, y: Double) {
    switch kind {
    case .value(let marble, let colour):
      let (width, height) = kind.size
      let isCard = marble.lines.count > 1
      svg.group(tip: marble.text) { svg in
        svg.box(
          x: x - width / 2, y: y - height / 2, width: width, height: height, radius: isCard ? 9 : 15, "c\(colour)")
        for (index, line) in marble.lines.enumerated() {
          let middle = y + (Double(index) - Double(marble.lines.count - 1) / 2) * SVG.lineHeight
          svg.text(line, x: isCard ? x - width / 2 + 8 : x, y: middle, anchor: isCard ? .start : .middle)
        }
      }
    case .finished: svg.line([(x, y - 10), (x, y + 10)], "end")
    case .failed(let why):
      svg.group(tip: why) { svg in
        for slope in [7.0, -7.0] { svg.line([(x - 7, y - slope), (x + 7, y + slope)], "alarm") }
      }
    case .skipped(let why):
      svg.group(tip: why) { svg in
        svg.line([(x, y - 14), (x, y - 5)], "alarm")
        svg.box(x: x - 1, y: y - 1, width: 2, height: 2, radius: 1, "alarm")
      }
    }
  }
}

extension Diagram.Event.Kind {
  fileprivate var size: (width: Double, height: Double) {
    guard case .value(let marble, _) = self else { return (12, 20) }
    return (
      max(Double(marble.width) * SVG.columnWidth + 16, 30).rounded(.down),
      Double(marble.lines.count + 1) * SVG.lineHeight
    )
  }
}
