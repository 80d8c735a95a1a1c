/// A range of numbers along one side of a plot.
struct Scale {
  /// In seconds, on average.
  static let month = 2_629_746.0

  let low: Double
  let high: Double

  init(_ numbers: some Sequence<Double>) {
    (low, high) = numbers.reduce((Double.infinity, -Double.infinity)) { (min($0.0, $1), max($0.1, $1)) }
  }

  /// Halved, so that the range of any two doubles fits.
  private var halfSpan: Double { high / 2 - low / 2 }

  /// From 0 at `low` to 1 at `high`.
  func fraction(of number: Double) -> Double { halfSpan > 0 ? min(max((number / 2 - low / 2) / halfSpan, 0), 1) : 0.5 }

  /// About that many round numbers in the range. With `isTime`, they are round in minutes, days or months.
  func ticks(about count: Int, isTime: Bool = false) -> [Double] {
    let rough = halfSpan / Double(count) * 2
    guard rough > 1e-290, rough > max(abs(low), abs(high)) * 1e-13 else { return [low] }
    var power = 1.0
    while power > rough { power /= 10 }
    while power * 10 < rough { power *= 10 }
    let clock = [15.0, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200]
    let days = [1.0, 2, 7, 14].map { $0 * 86_400 } + [1.0, 2, 3, 6, 12, 24, 60, 120].map { $0 * Self.month }
    let steps = (isTime && rough > 10 ? clock + days : []) + [1, 2, 5, 10].map { $0 * power }
    let step = steps.first { $0 >= rough * 0.8 } ?? rough
    return stride(from: (low / step).rounded(.up), through: (high / step + 1e-9).rounded(.down), by: 1).map {
      $0 * step
    }
  }

  /// A tick as text, with the decimals that tell it from its neighbours.
  func label(_ tick: Double) -> String {
    let decimals = (0..<12).first { decimals in (0..<decimals).reduce(halfSpan) { span, _ in span * 10 } >= 10 }
    return Double.spelled(tick, decimals: decimals ?? 12)
  }
}
