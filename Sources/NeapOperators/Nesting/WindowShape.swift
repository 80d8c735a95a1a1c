import NeapCore

/// Where a `window` operator's windows start and end.
enum WindowShape {
  case fixed(length: StreamTime, step: StreamTime)
  case session(gap: StreamTime)

  private static let mostOverlapping: Int128 = 1000

  init(_ arguments: Arguments) throws {
    for parameter in [Window.seconds, Window.every, Window.gap] where arguments[parameter] == .zero {
      throw arguments.problem(with: parameter, "must be more than 0")
    }
    switch (arguments[Window.seconds], arguments[Window.every], arguments[Window.gap]) {
    case (nil, nil, let gap?): self = .session(gap: gap)
    case (let length?, let every, nil):
      let step = every ?? length
      guard Int128(length.nanoseconds) <= Int128(step.nanoseconds) * Self.mostOverlapping else {
        throw arguments.problem(with: Window.every, "is too short: 'seconds' / 'every' is at most 1,000")
      }
      self = .fixed(length: length, step: step)
    default:
      throw ExpressionProblem("window takes either 'seconds', perhaps with 'every', or 'gap'", fix: "give one of them")
    }
  }

  /// The same for two shapes if one can go on with the open windows of the other.
  var grid: Value { if case .fixed(let length, let step) = self { [Value(length), Value(step)] } else { .null } }

  /// The windows that hold a moment, but for fixed ones that start no later than `latest`.
  func spans(holding now: StreamTime, after latest: StreamTime?) throws -> [(start: StreamTime, end: StreamTime)] {
    switch self {
    case .session(let gap): return [(now, try now.advanced(by: gap))]
    case .fixed(let length, let step):
      let before = max(now - length, latest ?? StreamTime(nanoseconds: .min))
      let first = before.nanoseconds.flooredQuotient(by: step.nanoseconds)
      return try (first..<max(first, now.nanoseconds.flooredQuotient(by: step.nanoseconds))).map { index in
        let start = StreamTime(nanoseconds: (index + 1) * step.nanoseconds)
        return (start, try start.advanced(by: length))
      }
    }
  }
}
