import NeapCore

extension Line {
  func lines(columns: Int, ink: Ink) -> [String] {
    let shape = shape(resolution: columns * 2, xTickCount: columns / 16)
    let (margin, height) = (shape.yLabelWidth + 1, 14)
    let width = max(columns - margin - 2, 10)
    var canvas = BrailleCanvas(columns: width, rows: height)
    for (start, end) in zip(shape.points.prefix(1) + shape.points, shape.points) { canvas.join(start, end) }
    let rows = canvas.lines.enumerated().map { row, dots in
      let tick = shape.yTicks.first { canvas.row(of: $0.at) == row }
      let side = (tick?.label ?? "").padded(to: margin - 1, atStart: true) + (tick == nil ? " │" : " ┤")
      return ink.faint(side) + ink.coloured(dots.withoutTrailingSpaces, 0)
    }
    var (ticks, labels) = ("", "")
    for tick in shape.xTicks {
      let column = canvas.column(of: tick.at)
      let start = min(margin + 1 + column - tick.label.count / 2, columns - tick.label.count)
      guard labels.isEmpty || labels.count < start else { continue }
      ticks += "─" * (column - ticks.count) + "┬"
      labels = labels.padded(to: start) + tick.label
    }
    return rows + [" " * margin + "└" + ticks + "─" * (width - ticks.count), labels].map(ink.faint)
  }

  /// Gives the bottom of what it has drawn.
  func draw(in svg: inout SVG, top: Double, width: Double) -> Double {
    let shape = shape(resolution: Int(width), xTickCount: 5)
    let left = SVG.margin + Double(shape.yLabelWidth) * SVG.columnWidth + 12
    let (right, bottom) = (width - 2 * SVG.margin, top + 280)
    func x(_ fraction: Double) -> Double { left + fraction * (right - left) }
    func y(_ fraction: Double) -> Double { bottom - 8 - fraction * (bottom - top - 16) }

    for tick in shape.yTicks {
      svg.line([(left, y(tick.at)), (right, y(tick.at))], "grid")
      svg.text(tick.label, x: left - 12, y: y(tick.at), anchor: .end, "faint")
    }
    for tick in shape.xTicks {
      svg.line([(x(tick.at), top), (x(tick.at), bottom)], "grid")
      svg.text(tick.label, x: x(tick.at), y: bottom + 14, anchor: .middle, "faint")
    }
    let points = shape.points.map { (x: x($0.x), y: y($0.y)) }
    svg.line(points, "series")
    for point in points.count <= 60 ? points : [] {
      svg.box(x: point.x - 3.5, y: point.y - 3.5, width: 7, height: 7, radius: 3.5, "bar")
    }
    return bottom + 22
  }
}
