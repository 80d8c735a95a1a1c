/// What a stamp's text says, before it is checked and placed in time.
struct Stamp {
  static let nanosecondsPerSecond = 1_000_000_000

  var year: Int?
  var month = 1
  var day = 1
  var dayOfYear: Int?
  var hour = 0
  var isAfternoon: Bool?
  var minute = 0
  var second = 0
  var nanosecond = 0
  var offset: Int?
  var abbreviation: String?
  var secondsFrom1970: Int?
  var isBefore1970 = false

  /// The Unix nanoseconds meant. An error's text follows the words "the stamp '…'".
  func instant(in zone: Zone, firstYear: Int?, near: Int64?) throws(TimeError) -> Int64 {
    if let seconds = secondsFrom1970 {
      let sign = isBefore1970 ? -1 : 1
      return try Self.instant(second: sign * seconds, nanosecond: sign * nanosecond)
    }
    let near = near.map { Int($0).flooredQuotient(Self.nanosecondsPerSecond) }
    guard let year = year ?? near.map({ year(following: $0 + zone.period(at: $0).offset) }) ?? firstYear else {
      throw TimeError("has no year; give the first record's as 'year', or put %Y in the format")
    }
    guard (0...9999).contains(year) else { throw Self.outOfRange }
    guard exists(in: year) else { throw TimeError("names a day or a time that does not exist") }
    let wall = wallSecond(in: year)
    let utc = if let offset { wall - offset } else { try place(wall, in: zone, near: near) }
    // Unix time has no leap second: all of it counts as the last instant of the second before.
    return try Self.instant(second: utc, nanosecond: second == 60 ? Self.nanosecondsPerSecond - 1 : nanosecond)
  }

  private static var outOfRange: TimeError {
    TimeError("is outside the clock's range, the years 1678 to 2261", isOutOfRange: true)
  }

  private static func instant(second: Int, nanosecond: Int) throws(TimeError) -> Int64 {
    let total = Int128(second) * Int128(nanosecondsPerSecond) + Int128(nanosecond)
    guard let instant = Int64(exactly: total) else { throw outOfRange }
    return instant
  }

  private func exists(in year: Int) -> Bool {
    let date = CivilDate(year: year, month: month, day: day)
    guard (1...12).contains(month), day >= 1, day <= date.daysInMonth else { return false }
    if let dayOfYear, dayOfYear < 1 || dayOfYear > (date.isLeapYear ? 366 : 365) { return false }
    return (hour < 24 && minute < 60 && second <= 60) || (hour, minute, second, nanosecond) == (24, 0, 0, 0)
  }

  private func wallSecond(in year: Int) -> Int {
    let date = dayOfYear.map { CivilDate(year: year, day: $0) } ?? CivilDate(year: year, month: month, day: day)
    let fullHour = isAfternoon.map { hour > 12 ? hour : hour % 12 + ($0 ? 12 : 0) } ?? hour
    return date.epochDay * CivilDate.secondsPerDay + fullHour * 3600 + minute * 60 + min(second, 59)
  }

  /// Logs run forwards, however sparse. So a stamp is of last year only if that makes it at most a week late, and
  /// of next year if it would otherwise be over three months late.
  private func year(following newestWall: Int) -> Int {
    let year = CivilDate(epochSecond: newestWall).year
    if newestWall - wallSecond(in: year - 1) <= 7 * CivilDate.secondsPerDay { return year - 1 }
    return newestWall - wallSecond(in: year) > 92 * CivilDate.secondsPerDay ? year + 1 : year
  }

  private func place(_ wall: Int, in zone: Zone, near: Int?) throws(TimeError) -> Int {
    let (first, last) = zone.instants(showing: wall)
    if let abbreviation {
      guard let named = [first, last].first(where: { zone.period(at: $0).abbreviation == abbreviation.uppercased() })
      else { throw TimeError("names a zone other than \(zone.period(at: first).abbreviation); give it as 'zone'") }
      return named
    }
    // In a repeated hour, a stamp up to five minutes behind is late; one further behind is in the second pass.
    guard let near, near - first > 300 else { return first }
    return last
  }
}
