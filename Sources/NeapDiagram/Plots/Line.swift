import NeapCore

/// A series of numbers, drawn from left to right.
struct Line {
  enum Place {
    case number(Double)
    case time(StreamTime)
    case date(StreamTime)

    /// Nil if the value is neither a number nor an ISO 8601 date.
    init?(_ value: Value, named name: String) {
      let stamp = value.withUTF8 { try? StampFormat.iso8601.read($0, zone: .utc, year: nil, near: nil) } ?? nil
      if let stamp {
        self = .date(StreamTime(nanoseconds: stamp))
      } else if ["start", "at", "time"].contains(name), let time = StreamTime(value) {
        self = .time(time)
      } else if let number = value.double, number.isFinite {
        self = .number(number)
      } else {
        return nil
      }
    }
  }

  private var xs: [Double] = []
  private var ys: [Double] = []
  private var isTimed = true
  private var hasDates = false
  private var isPlaced = true

  var isEmpty: Bool { ys.isEmpty }
  var note: String? { timeLabels?.note }

  mutating func add(_ y: Double, at place: Place?) {
    ys.append(y)
    switch place {
    case .time(let time): xs.append(time.seconds)
    case .date(let time):
      xs.append(time.seconds)
      hasDates = true
    case .number(let x):
      xs.append(x)
      isTimed = false
    case nil: isPlaced = false
    }
  }

  /// Numbers that all came at one time are told apart by their order.
  private var goesByPosition: Bool { !isPlaced || isTimed && xs.allSatisfy { $0 == xs.first } }
  private var places: [Double] { goesByPosition ? ys.indices.map { Double($0 + 1) } : xs }

  private var timeLabels: TimeLabels? {
    guard isTimed, !goesByPosition else { return nil }
    let scale = Scale(xs)
    return TimeLabels(from: .seconds(scale.low), to: .seconds(scale.high), areDates: hasDates)
  }

  private static func startOfMonth(near seconds: Double) -> Double? {
    let date = StampFormat.iso8601.text(for: StreamTime.seconds(seconds + Scale.month / 2).nanoseconds, zone: .utc)
    guard case .date(let start) = Place(Value("\(date.prefix(8))01"), named: "") else { return nil }
    return start.seconds
  }

  /// The line and its axes in fractions of the plot, from the bottom left.
  struct Shape {
    var points: [(x: Double, y: Double)]
    var xTicks: [(at: Double, label: String)]
    var yTicks: [(at: Double, label: String)]

    var yLabelWidth: Int { yTicks.map(\.label.count).max() ?? 0 }
  }

  /// Of the points that fall on one of `resolution` columns it keeps the first, lowest, highest and last.
  func shape(resolution: Int, xTickCount: Int) -> Shape {
    let (places, labels) = (places, timeLabels)
    let (across, up) = (Scale(places), Scale(ys))
    var columns = [[Int]](repeating: [], count: resolution + 1)
    for (index, x) in places.enumerated() { columns[Int(across.fraction(of: x) * Double(resolution))].append(index) }
    let kept = columns.flatMap { column in
      let extremes = [column.first, column.min { ys[$0] < ys[$1] }, column.max { ys[$0] < ys[$1] }, column.last]
      return Set(extremes.compactMap { $0 }).sorted()
    }
    var xTicks = across.ticks(about: xTickCount, isTime: labels != nil)
    if goesByPosition { xTicks.removeAll { $0 != $0.rounded() } }
    if labels?.note != nil, xTicks.count > 1, xTicks[1] - xTicks[0] > Scale.month / 2 {
      xTicks = xTicks.compactMap(Self.startOfMonth)
    }
    return Shape(
      points: kept.map { (across.fraction(of: places[$0]), up.fraction(of: ys[$0])) },
      xTicks: xTicks.map { (across.fraction(of: $0), labels?.text(for: .seconds($0)) ?? across.label($0)) },
      yTicks: up.ticks(about: 5).map { (up.fraction(of: $0), up.label($0)) })
  }
}
