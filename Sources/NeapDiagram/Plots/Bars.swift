import NeapCore

/// A bar for each key, in the order that they first came. A key's last number counts.
struct Bars {
  private static let most = 200

  private var bars: [(name: String, length: Double, number: String)] = []
  private var indices: [Value: Int] = [:]

  var isEmpty: Bool { bars.isEmpty }

  var note: String? {
    indices.count > Self.most ? "These are the first \(Self.most) of \(indices.count) bars." : nil
  }

  mutating func set(_ number: Value, for key: Value) {
    let index = indices[key] ?? indices.count
    indices[key.detached] = index
    guard index < Self.most, let length = number.double else { return }
    let written = number.brief(width: 24)
    let bar = (key.label(width: 32), length, written.count > 10 ? Double.spelled(length, decimals: 3) : written)
    if index < bars.count { bars[index] = bar } else { bars.append(bar) }
  }

  /// Where each bar starts and ends, from 0 to 1. One of a negative number goes left from zero.
  private var spans: [(start: Double, end: Double)] {
    let scale = Scale(bars.map(\.length) + [0])
    guard scale.low < scale.high else { return bars.map { _ in (0, 0) } }
    return bars.map { (scale.fraction(of: min($0.length, 0)), scale.fraction(of: max($0.length, 0))) }
  }

  private var nameWidth: Int { bars.map(\.name.displayWidth).max() ?? 0 }
  private var numberWidth: Int { bars.map(\.number.count).max() ?? 0 }

  func lines(columns: Int, ink: Ink) -> [String] {
    let (nameWidth, numberWidth) = (min(nameWidth, columns / 3), numberWidth)
    let room = Double(max(min(columns, 100) - nameWidth - numberWidth - 4, 4))
    return zip(bars, spans).map { bar, span in
      let start = Int((span.start * room).rounded())
      let eighths = max(Int((span.end * room * 8).rounded()) - start * 8, bar.length == 0 ? 0 : 1)
      let blocks = "█" * (eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
      let name = bar.name.clipped(toWidth: nameWidth).padded(to: nameWidth, atStart: true)
      return "\(name)  \(" " * start)\(ink.coloured(blocks, 0)) \(bar.number)"
    }
  }

  /// Gives the bottom of what it has drawn.
  func draw(in svg: inout SVG, top: Double, width: Double) -> Double {
    let left = SVG.margin + Double(nameWidth) * SVG.columnWidth + 12
    let room = width - left - SVG.margin - Double(numberWidth) * SVG.columnWidth - 8
    var y = top
    for (bar, span) in zip(bars, spans) {
      let length = max((span.end - span.start) * room, 1)
      svg.text(bar.name, x: left - 12, y: y + 12, anchor: .end)
      svg.box(x: left + span.start * room, y: y + 3, width: length, height: 18, radius: min(3, length / 2), "bar")
      svg.text(bar.number, x: left + span.end * room + 8, y: y + 12, "faint")
      y += 24
    }
    return y
  }
}
