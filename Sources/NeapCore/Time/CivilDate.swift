/// A day of the Gregorian calendar, extended backwards.
struct CivilDate {
  static let secondsPerDay = 86_400
  static let monthNames = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
  ]
  static let weekdayNames = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]

  var year: Int
  var month = 1
  var day = 1

  var isLeapYear: Bool { year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) }

  var daysInMonth: Int { daysBefore(month: month + 1) - daysBefore(month: month) }

  /// 1 for the first of January.
  var dayOfYear: Int { daysBefore(month: month) + day }

  /// Days since 1970-01-01. A day past the month's end runs on into the next.
  var epochDay: Int {
    let past = year - 1
    let leapDays = past.flooredQuotient(4) - past.flooredQuotient(100) + past.flooredQuotient(400)
    return past * 365 + leapDays + dayOfYear - 719_163
  }

  /// 0 for Sunday.
  var weekday: Int { (epochDay + 4).flooredRemainder(7) }

  /// The ISO 8601 week, which belongs to the year of its Thursday.
  var isoWeek: (year: Int, week: Int) {
    let thursday = CivilDate(epochDay: epochDay - (weekday + 6) % 7 + 3)
    return (thursday.year, (thursday.dayOfYear + 6) / 7)
  }

  private func daysBefore(month: Int) -> Int {
    // Months average 367/12 days if February has 30.
    let withLongFebruary = (367 * month - 362) / 12
    return month <= 2 ? withLongFebruary : withLongFebruary - (isLeapYear ? 1 : 2)
  }
}

extension CivilDate {
  init(epochDay target: Int) {
    // 400 years have 146,097 days, so the estimate is this year or the next.
    self.init(year: 1970 + ((target + 2) * 400).flooredQuotient(146_097))
    if epochDay > target { year -= 1 }
    let elapsed = target - epochDay
    month = elapsed / 31 + 1
    if daysBefore(month: month + 1) <= elapsed { month += 1 }
    day = elapsed - daysBefore(month: month) + 1
  }

  init(epochSecond: Int) {
    self.init(epochDay: epochSecond.flooredQuotient(Self.secondsPerDay))
  }
}

extension Int {
  /// Divides by a positive number, rounding down.
  func flooredQuotient(_ divisor: Int) -> Int { self / divisor - (self % divisor < 0 ? 1 : 0) }

  /// The remainder that goes with `flooredQuotient`, which is never negative.
  func flooredRemainder(_ divisor: Int) -> Int { self % divisor + (self % divisor < 0 ? divisor : 0) }
}
