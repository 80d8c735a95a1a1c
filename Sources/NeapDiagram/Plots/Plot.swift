import NeapCore

/// A stream's values as bars, if they have keys or names, or else as a line.
package struct Plot {
  package var title: String?
  private var bars = Bars()
  private var line = Line()

  package init(title: String? = nil) { self.title = title }

  /// Takes a value, or each in an array. A plain number is placed by `time`, or by its position if that is nil.
  ///
  /// - Throws: A `StreamFailure` if it has no number to plot.
  package mutating func add(_ value: Value, at time: StreamTime?) throws {
    guard let elements = value.array, elements.count != 2 || elements.contains(where: { $0.kind >= .array }) else {
      return try add(point: value, at: time)
    }
    for element in elements { try add(point: element, at: nil) }
  }

  private mutating func add(point: Value, at time: StreamTime?) throws {
    let (place, height) = Self.coordinates(of: point)
    guard !height.value.isNull else { return }
    guard let y = height.value.double, y.isFinite else {
      let fix = #"give numbers, or records such as {"key": "a", "value": 1}"#
      throw StreamFailure(.badRecord, "cannot plot \(point.excerpt); \(fix)")
    }
    let x = place.flatMap { $0.key == "key" ? nil : Line.Place($0.value, named: $0.key) }
    guard let place, x == nil else {
      guard bars.isEmpty else {
        throw StreamFailure(.badRecord, "cannot plot \(point.excerpt) among bars; give it a key")
      }
      return line.add(y, at: x ?? time.map(Line.Place.time))
    }
    guard line.isEmpty else {
      throw StreamFailure(.badRecord, "cannot plot \(point.excerpt) on a line, as it has a key")
    }
    bars.set(height.value, for: place.value)
  }

  private typealias Field = (key: String, value: Value)

  /// Of a record: `value` or `count`, else its last number, against its `key`, else its first other field.
  private static func coordinates(of point: Value) -> (place: Field?, height: Field) {
    let pair = point.array.flatMap { $0.count == 2 ? [(key: "x", value: $0[0]), (key: "value", value: $0[1])] : nil }
    let fields = point.members ?? pair ?? []
    let named = fields.first { $0.key == "value" } ?? fields.first { $0.key == "count" }
    guard let height = named ?? fields.last(where: { $0.value.kind == .number }) ?? fields.last else {
      return (nil, ("", point))
    }
    return (fields.first { $0.key == "key" } ?? fields.first { $0.key != height.key }, height)
  }

  /// The plot for a terminal with that many columns.
  package func text(columns: Int, hasColour: Bool = false) -> String {
    let (columns, ink) = (min(max(columns, 40), 140), Ink(hasColour: hasColour))
    let heading = title.map { [ink.bold($0.brief(width: columns)), ""] } ?? []
    let body = line.isEmpty ? bars.lines(columns: columns, ink: ink) : line.lines(columns: columns, ink: ink)
    return (heading + body + notes).map { $0 + "\n" }.joined()
  }

  /// The plot as an SVG file.
  package var svg: String {
    var svg = SVG()
    let width = 720.0
    let top = svg.heading(title, width: width)
    let bottom =
      line.isEmpty ? bars.draw(in: &svg, top: top, width: width) : line.draw(in: &svg, top: top, width: width)
    return svg.document(title: title ?? "Plot", notes: notes, width: width, height: bottom)
  }

  private var notes: [String] {
    bars.isEmpty && line.isEmpty ? ["There is nothing to plot."] : [bars.note, line.note].compactMap { $0 }
  }
}
