/// A yearly change to summer time and back, written as POSIX does: `WET0WEST,M3.5.0/1,M10.5.0`.
struct ZoneRule: Sendable {
  private let standard: Zone.Period
  private let summer: Zone.Period
  private let start: Change
  private let end: Change

  /// Gives nil for a text with no summer time, where the zone's last period simply goes on.
  init?(_ text: String) {
    guard let rule = TimeScanner.scan(text, with: Self.init(from:)) else { return nil }
    self = rule
  }

  private init?(from scanner: inout TimeScanner) {
    let standardName = scanner.ruleName()
    // POSIX counts westwards.
    guard let west = scanner.ruleTime() else { return nil }
    let summerName = scanner.ruleName()
    standard = Zone.Period(offset: -west, abbreviation: standardName)
    summer = Zone.Period(offset: -(scanner.ruleTime() ?? west - 3600), abbreviation: summerName)
    guard let start = Change(from: &scanner), let end = Change(from: &scanner) else { return nil }
    (self.start, self.end) = (start, end)
  }

  func period(at second: Int) -> Zone.Period {
    let year = CivilDate(epochSecond: second + standard.offset).year
    let from = start.wallSecond(in: year) - standard.offset
    let until = end.wallSecond(in: year) - summer.offset
    // South of the equator, summer spans the new year.
    let isSummer = from < until ? from <= second && second < until : second < until || from <= second
    return isSummer ? summer : standard
  }
}

/// When in a year the clocks change.
private struct Change {
  enum Day {
    /// Week 5 is the month's last.
    case weekday(Int, week: Int, month: Int)
    /// From 1, never counting the 29th of February.
    case julian(Int)
    /// From 0.
    case ordinal(Int)
  }

  let day: Day
  let time: Int

  init?(from scanner: inout TimeScanner) {
    guard scanner.take(",") else { return nil }
    if scanner.take("M") {
      guard let month = scanner.number(digits: 1...2), scanner.take("."), let week = scanner.number(digits: 1...1),
        scanner.take("."), let weekday = scanner.number(digits: 1...1)
      else { return nil }
      day = .weekday(weekday, week: week, month: month)
    } else {
      let isJulian = scanner.take("J")
      guard let number = scanner.number(digits: 1...3) else { return nil }
      day = isJulian ? .julian(number) : .ordinal(number)
    }
    time = (scanner.take("/") ? scanner.ruleTime() : nil) ?? 2 * 3600
  }

  func wallSecond(in year: Int) -> Int {
    var date = CivilDate(year: year)
    switch day {
    case .weekday(let weekday, let week, let month):
      date.month = month
      date.day += (weekday - date.weekday).flooredRemainder(7) + 7 * (week - 1)
      if date.day > date.daysInMonth { date.day -= 7 }
    case .julian(let number): date.day = number + (date.isLeapYear && number >= 60 ? 1 : 0)
    case .ordinal(let number): date.day = number + 1
    }
    return date.epochDay * CivilDate.secondsPerDay + time
  }
}

extension TimeScanner {
  fileprivate mutating func ruleName() -> String {
    guard take("<") else { return letters() }
    defer { _ = take(">") }
    return text { $0 != UInt8(ascii: ">") }
  }

  fileprivate mutating func ruleTime() -> Int? {
    let sign = !take("+") && take("-") ? -1 : 1
    guard let hours = number(digits: 1...3) else { return nil }
    let minutes = sixtieths() ?? 0
    return sign * (hours * 3600 + minutes * 60 + (sixtieths() ?? 0))
  }
}
