extension StampFormat {
  /// Reads a stamp as Unix nanoseconds.
  ///
  /// - Parameters:
  ///   - text: The stamp, with nothing around it but white space.
  ///   - zone: The zone of a stamp that has no offset.
  ///   - year: The year of the first stamp, if stamps lack one.
  ///   - near: The newest stamp so far. It settles the year, and the hour that is repeated when clocks go back.
  ///   - lateness: How far behind `near` a stamp may be.
  package func read(
    _ text: UnsafeBufferPointer<UInt8>, zone: Zone, year: Int?, near: Int64?, lateness: StreamTime = .zero
  ) throws(TimeError) -> Int64 {
    var scanner = TimeScanner(text)
    var stamp = Stamp()
    scanner.skipSpace()
    let matches = if let pieces { try stamp.read(pieces, from: &scanner) } else { stamp.readISO8601(from: &scanner) }
    scanner.skipSpace()
    guard matches, scanner.isAtEnd else { throw TimeError("the stamp \(TimeError.quote(text)) does not match \(name)") }
    do {
      return try stamp.instant(in: zone, firstYear: year, near: near, lateness: lateness)
    } catch {
      throw TimeError("the stamp \(TimeError.quote(text)) \(error)", isOutOfRange: error.isOutOfRange)
    }
  }

  /// Refuses a directive that can only write.
  func checkReadable() throws(TimeError) {
    var (stamp, nothing) = (Stamp(), TimeScanner(UnsafeBufferPointer(start: nil, count: 0)))
    for case .directive(let letter, _, _) in pieces ?? [] { _ = try stamp.read(letter, from: &nothing) }
  }
}

extension Stamp {
  fileprivate mutating func readISO8601(from scanner: inout TimeScanner) -> Bool {
    year = scanner.number(digits: 4...4)
    let hasDashes = scanner.take("-")
    guard year != nil, let month = scanner.number(digits: 2...2), !hasDashes || scanner.take("-"),
      let day = scanner.number(digits: 2...2)
    else { return false }
    (self.month, self.day) = (month, day)

    if scanner.take("T") || scanner.take("t") || (scanner.take(" ") && scanner.isAtDigit) {
      guard let hour = scanner.number(digits: 2...2) else { return false }
      self.hour = hour
      if scanner.take(":") || scanner.isAtDigit {
        guard let minute = scanner.number(digits: 2...2) else { return false }
        self.minute = minute
      }
      if scanner.take(":") || scanner.isAtDigit {
        guard let second = scanner.number(digits: 2...2) else { return false }
        self.second = second
        nanosecond = scanner.fraction() ?? 0
      }
    }
    scanner.skipSpace()
    offset = scanner.offset()
    return true
  }

  fileprivate mutating func read(_ pieces: [StampFormat.Piece], from scanner: inout TimeScanner) throws(TimeError)
    -> Bool
  {
    for index in pieces.indices {
      switch pieces[index] {
      case .literal(0x20), .literal(0x09), .literal(0x0A):
        scanner.skipSpace()
      case .literal(let byte):
        guard scanner.take(byte: byte) else { return false }
        // A format may spell out the Z that says UTC.
        if byte == UInt8(ascii: "Z"), index == pieces.count - 1, offset == nil { offset = 0 }
      case .directive(let letter, _, _):
        guard try read(letter, from: &scanner) else { return false }
        guard letter == "S" || letter == "s" else { continue }
        var ahead = scanner
        if index + 1 < pieces.count, case .literal(let next) = pieces[index + 1], ahead.take(byte: next) { continue }
        nanosecond = scanner.fraction() ?? nanosecond
      }
    }
    return true
  }

  fileprivate mutating func read(_ directive: Unicode.Scalar, from scanner: inout TimeScanner) throws(TimeError) -> Bool
  {
    func number(_ digits: ClosedRange<Int> = 1...2) -> Int? {
      scanner.skipSpace()
      return scanner.number(digits: digits)
    }
    func set(_ field: inout Int, _ value: Int?) -> Bool {
      field = value ?? field
      return value != nil
    }
    func set<Field>(_ field: inout Field?, _ value: Field?) -> Bool {
      field = value
      return value != nil
    }

    switch directive {
    case "Y": return set(&year, number(4...4))
    case "y": return set(&year, number(2...2).map { $0 + ($0 < 69 ? 2000 : 1900) })
    case "m": return set(&month, number())
    case "b", "B": return set(&month, scanner.name(among: CivilDate.monthNames).map { $0 + 1 })
    case "d", "e": return set(&day, number())
    case "j": return set(&dayOfYear, number(1...3))
    case "a", "A": return scanner.name(among: CivilDate.weekdayNames) != nil
    case "u", "w": return number(1...1) != nil
    case "H", "k": return set(&hour, number())
    case "I", "l": return set(&hour, number()) && (1...12).contains(hour)
    case "p", "P":
      return set(&isAfternoon, scanner.take(word: "am".utf8) ? false : scanner.take(word: "pm".utf8) ? true : nil)
    case "M": return set(&minute, number())
    case "S": return set(&second, number())
    case "f", "L", "N": return set(&nanosecond, scanner.fractionDigits())
    case "s":
      isBefore1970 = scanner.take("-")
      return set(&secondsFrom1970, scanner.number(digits: 1...18))
    case "z": return set(&offset, scanner.offset())
    case "Z":
      if let stated = scanner.offset() { return set(&offset, offset ?? stated) }
      return set(&abbreviation, scanner.letters()) && abbreviation != ""
    default: throw TimeError("%\(directive) can write a stamp but not read one; use %Y, %m and %d")
    }
  }
}
