import NeapCore

/// Names the times on an axis: as seconds, or as times of day if they look like dates.
struct TimeLabels {
  private static let earliestDate = StreamTime.seconds(1e8)

  private let format: StampFormat?
  /// What the labels leave out.
  let note: String?

  /// - Parameter areDates: They are known to be, however early.
  init(from start: StreamTime, to end: StreamTime, areDates: Bool = false) {
    let span = (end - start).seconds
    let pattern = span < 86_400 ? "%T" : span < 60 * 86_400 ? "%m-%d %R" : "%F"
    format = areDates || start >= Self.earliestDate ? try? StampFormat(pattern) : nil
    note = format.map { _ in "Times are UTC, from \(StampFormat.iso8601.text(for: start.nanoseconds, zone: .utc))." }
  }

  func text(for time: StreamTime) -> String {
    format?.text(for: time.nanoseconds, zone: .utc) ?? "\(Double.spelled(time.seconds, decimals: 3))s"
  }
}

extension Double {
  /// The number to at most that many decimals, or as many more as its first digits need.
  static func spelled(_ number: Double, decimals: Int) -> String {
    var scale = (0..<decimals).reduce(1.0) { scale, _ in scale * 10 }
    while number != 0, abs(number) * scale < 10, scale < 1e300 { scale *= 10 }
    let rounded = abs(number) < 1e15 ? (number * scale).rounded() / scale : number
    return abs(rounded) < 1e15 && rounded == rounded.rounded() ? String(Int(rounded)) : String(rounded)
  }
}
