import NeapCore

/// When something happens in one machine's run, worked out by a task that sees only a part of that run.
///
/// Moments order by time, then by the record whose turn it is, and then by `tie`.
struct Moment: Comparable {
  /// A line of the input. Splits are numbered in the input's order, and lines from 1 in each.
  struct Position: Comparable {
    let split: Int
    let line: Int

    /// Before any record of its time, as timers that were set earlier are.
    static let beforeRecords = Position(split: -1, line: 0)
    /// Before even those.
    static let start = Position(split: -2, line: 0)
    /// The end of the input.
    static let end = Position(split: .max, line: 0)

    static func < (left: Position, right: Position) -> Bool { (left.split, left.line) < (right.split, right.line) }
  }

  /// Zero without event time.
  let time: StreamTime
  let position: Position
  /// `0` and which value or group it is about; or a link for each timer that led here, newest first, and then that.
  var tie: [Value] = []

  private static let linkLength = 5
  private static let mostLinks = 64

  static func < (left: Moment, right: Moment) -> Bool {
    if left.time != right.time { return left.time < right.time }
    if left.position != right.position { return left.position < right.position }
    return left.tie.lexicographicallyPrecedes(right.tie)
  }

  /// The same time and position, with no tie.
  var turn: Moment { Moment(time: time, position: position) }

  /// Within this turn, where the `detail` orders it among others.
  func about(_ detail: Value) -> Moment { Moment(time: time, position: position, tie: [0, detail]) }

  /// The moment of a timer that was set at this one.
  ///
  /// Timers that are due together fire in the order of the moments that set them, so each carries its ancestry. A run
  /// of equal links, as a periodic timer makes, is kept as one with a count. The count rises if what came before the
  /// run sorts lower than a link, and else falls, so that the order is that of the links spelled out.
  func firing(at due: StreamTime, in turn: Position) -> Moment {
    let step = Value(Int((time - due).nanoseconds))
    var fired = Moment(time: due, position: turn, tie: tie)
    if position == turn, tie.starts(with: [1, step]), let count = tie[2].int {
      fired.tie[2] = Value(count > .max / 2 ? count - 1 : count + 1)
      return fired
    }
    let falls = Moment(time: time, position: turn, tie: [1, step]) < self
    fired.tie = [1, step, Value(falls ? .max - 1 : 1), Value(position.split), Value(position.line)] + tie
    let end = Self.mostLinks * Self.linkLength
    if fired.tie.count >= end + Self.linkLength { fired.tie.removeSubrange(end..<end + Self.linkLength) }
    return fired
  }
}

extension Moment.Position {
  /// As a failure names it. Whoever started the tasks knows the file and the line that this stands for.
  var place: (input: String, line: Int)? { split < 0 ? nil : ("#\(split)", line) }

  init(_ place: (input: String, line: Int?)?) {
    self.init(split: place.flatMap { Int($0.input.dropFirst()) } ?? -1, line: place?.line ?? 0)
  }
}
