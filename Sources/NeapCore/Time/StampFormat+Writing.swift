extension StampFormat {
  /// Writes an instant, in Unix nanoseconds, as the clocks of `zone` show it.
  ///
  /// ISO 8601 has a fraction only where there is one, of 3, 6 or 9 digits.
  package func text(for nanoseconds: Int64, zone: Zone) -> String {
    var writer = StampWriter(Int(nanoseconds), in: zone)
    if let pieces {
      for piece in pieces {
        switch piece {
        case .literal(let byte): writer.bytes.append(byte)
        case .directive(let letter, let flag, let width): writer.write(letter, flag: flag, width: width)
        }
      }
    } else {
      writer.writeISO8601()
    }
    return String(decoding: writer.bytes, as: UTF8.self)
  }
}

private struct StampWriter {
  var bytes: [UInt8] = []
  private let unixSecond: Int
  private let nanosecond: Int
  private let period: Zone.Period
  private let date: CivilDate
  private let secondOfDay: Int

  init(_ instant: Int, in zone: Zone) {
    unixSecond = instant.flooredQuotient(Stamp.nanosecondsPerSecond)
    nanosecond = instant.flooredRemainder(Stamp.nanosecondsPerSecond)
    period = zone.period(at: unixSecond)
    date = CivilDate(epochSecond: unixSecond + period.offset)
    secondOfDay = (unixSecond + period.offset).flooredRemainder(CivilDate.secondsPerDay)
    bytes.reserveCapacity(40)
  }

  mutating func writeISO8601() {
    for (separator, directive) in zip("--T::".utf8, "YmdHM".unicodeScalars) {
      write(directive)
      bytes.append(separator)
    }
    write("S")
    if nanosecond != 0 {
      bytes += ".".utf8
      write("f", width: nanosecond % 1_000_000 == 0 ? 3 : nanosecond % 1000 == 0 ? 6 : 9)
    }
    if period.offset == 0 { bytes += "Z".utf8 } else { write("z", flag: ":") }
  }

  mutating func write(_ directive: Unicode.Scalar, flag: Unicode.Scalar? = nil, width: Int? = nil) {
    if let (value, usualWidth) = number(for: directive) {
      let hasSpaces = flag == "_" || (flag != "0" && (directive == "e" || directive == "k" || directive == "l"))
      return write(value, width: flag == "-" ? 0 : width ?? usualWidth, padding: hasSpaces ? " " : "0")
    }
    switch directive {
    case "a": bytes += CivilDate.weekdayNames[date.weekday].utf8.prefix(3)
    case "A": bytes += CivilDate.weekdayNames[date.weekday].utf8
    case "b": bytes += CivilDate.monthNames[date.month - 1].utf8.prefix(3)
    case "B": bytes += CivilDate.monthNames[date.month - 1].utf8
    case "p": bytes += (secondOfDay < 43_200 ? "AM" : "PM").utf8
    case "P": bytes += (secondOfDay < 43_200 ? "am" : "pm").utf8
    case "Z": bytes += period.abbreviation.utf8
    case "z": writeOffset(separator: flag == ":" ? ":" : "")
    default:
      write(nanosecond, width: 9)
      bytes.removeLast(9 - (width ?? (directive == "L" ? 3 : directive == "f" ? 6 : 9)))
    }
  }

  private func number(for directive: Unicode.Scalar) -> (value: Int, width: Int)? {
    switch directive {
    case "Y": (date.year, 4)
    case "C": (date.year / 100, 2)
    case "y": (date.year % 100, 2)
    case "m": (date.month, 2)
    case "d", "e": (date.day, 2)
    case "j": (date.dayOfYear, 3)
    case "H", "k": (secondOfDay / 3600, 2)
    case "I", "l": ((secondOfDay / 3600 + 11) % 12 + 1, 2)
    case "M": (secondOfDay / 60 % 60, 2)
    case "S": (secondOfDay % 60, 2)
    case "s": (unixSecond, 1)
    case "u": ((date.weekday + 6) % 7 + 1, 1)
    case "w": (date.weekday, 1)
    case "U": ((date.dayOfYear + 6 - date.weekday) / 7, 2)
    case "W": ((date.dayOfYear + 6 - (date.weekday + 6) % 7) / 7, 2)
    case "V": (date.isoWeek.week, 2)
    case "G": (date.isoWeek.year, 4)
    case "g": (date.isoWeek.year % 100, 2)
    default: nil
    }
  }

  private mutating func writeOffset(separator: String) {
    let size = abs(period.offset)
    bytes += (period.offset < 0 ? "-" : "+").utf8
    write(size / 3600, width: 2)
    bytes += separator.utf8
    write(size / 60 % 60, width: 2)
    // Only the local mean times of long ago have seconds.
    guard size % 60 != 0 else { return }
    bytes += separator.utf8
    write(size % 60, width: 2)
  }

  private mutating func write(_ number: Int, width: Int, padding: Unicode.Scalar = "0") {
    let digits = String(number).utf8
    bytes += repeatElement(UInt8(ascii: padding), count: max(0, width - digits.count))
    bytes += digits
  }
}
