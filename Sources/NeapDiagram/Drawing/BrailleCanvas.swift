/// A grid of characters that each hold two dots across and four down. Places are fractions, from the bottom left.
struct BrailleCanvas {
  /// Unicode's bit for each dot of a cell, by row and then column.
  private static let bits: [[UInt32]] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]]

  private var cells: [[UInt32]]

  init(columns: Int, rows: Int) { cells = Array(repeating: Array(repeating: 0, count: columns), count: rows) }

  var lines: [String] {
    cells.map { row in String(row.map { $0 == 0 ? " " : Character(Unicode.Scalar(0x2800 + $0) ?? " ") }) }
  }

  func column(of x: Double) -> Int { dot(across: x) / 2 }
  func row(of y: Double) -> Int { dot(down: y) / 4 }

  mutating func join(_ start: (x: Double, y: Double), _ end: (x: Double, y: Double)) {
    let count = max(abs(dot(across: end.x) - dot(across: start.x)), abs(dot(down: end.y) - dot(down: start.y)), 1)
    for step in 0...count {
      let part = Double(step) / Double(count)
      let (x, y) = (dot(across: start.x + (end.x - start.x) * part), dot(down: start.y + (end.y - start.y) * part))
      cells[y / 4][x / 2] |= Self.bits[y % 4][x % 2]
    }
  }

  private func dot(across x: Double) -> Int { Int((x * Double(cells[0].count * 2 - 1)).rounded()) }
  private func dot(down y: Double) -> Int { Int(((1 - y) * Double(cells.count * 4 - 1)).rounded()) }
}
