/// Reads the pieces that stamps and zone rules are made of. A method that finds nothing consumes nothing.
struct TimeScanner {
  private let bytes: UnsafeBufferPointer<UInt8>
  private(set) var position = 0

  init(_ bytes: UnsafeBufferPointer<UInt8>) { self.bytes = bytes }

  /// Runs `read` over a whole text, and gives nil if any is left over.
  static func scan<Result>(_ text: String, with read: (inout TimeScanner) -> Result?) -> Result? {
    var text = text
    return text.withUTF8 { bytes in
      var scanner = TimeScanner(bytes)
      let result = read(&scanner)
      return scanner.isAtEnd ? result : nil
    }
  }

  var isAtEnd: Bool { position == bytes.count }
  var isAtDigit: Bool { digit(at: position) != nil }

  mutating func take(byte: UInt8) -> Bool {
    guard !isAtEnd, bytes[position] == byte else { return false }
    position += 1
    return true
  }

  mutating func take(_ character: Unicode.Scalar) -> Bool { take(byte: UInt8(truncatingIfNeeded: character.value)) }

  /// Takes an ASCII word in any case.
  mutating func take(word: some Sequence<UInt8>) -> Bool {
    var end = position
    for letter in word {
      guard end < bytes.count, bytes[end] | 0x20 == letter | 0x20 else { return false }
      end += 1
    }
    position = end
    return true
  }

  mutating func text(while accepts: (UInt8) -> Bool) -> String {
    let taken = bytes[position...].prefix(while: accepts)
    position += taken.count
    return String(decoding: taken, as: UTF8.self)
  }

  mutating func letters() -> String { text { (0x61...0x7A).contains($0 | 0x20) } }

  mutating func skipSpace() {
    while !isAtEnd, bytes[position] == 0x20 || (0x09...0x0D).contains(bytes[position]) { position += 1 }
  }

  /// Takes a number of at most 18 digits.
  mutating func number(digits: ClosedRange<Int>) -> Int? {
    var (value, count) = (0, 0)
    while count < digits.upperBound, let digit = digit(at: position + count) {
      value = value &* 10 &+ digit
      count += 1
    }
    guard count >= digits.lowerBound else { return nil }
    position += count
    return value
  }

  /// Takes the digits after a decimal point, however many, as nanoseconds.
  mutating func fractionDigits() -> Int? {
    let start = position
    guard var nanoseconds = number(digits: 1...9) else { return nil }
    for _ in (position - start)..<9 { nanoseconds *= 10 }
    while isAtDigit { position += 1 }
    return nanoseconds
  }

  /// Takes a point or a comma and the digits after it, as nanoseconds.
  mutating func fraction() -> Int? {
    guard digit(at: position + 1) != nil, take(".") || take(",") else { return nil }
    return fractionDigits()
  }

  /// Takes `Z`, `UTC`, `GMT`, `+02`, `+0200`, `+02:00` or `+02:00:00`, as seconds east of Greenwich.
  mutating func offset() -> Int? {
    if take("Z") || take("z") { return 0 }
    var ahead = self
    let sign = ahead.take("-") ? -1 : ahead.take("+") ? 1 : 0
    guard sign != 0 else { return take(word: "UTC".utf8) || take(word: "GMT".utf8) ? 0 : nil }
    guard let hours = ahead.number(digits: 2...2), hours < 24 else { return nil }
    let minutes = ahead.sixtieths() ?? 0
    let seconds = ahead.sixtieths() ?? 0
    self = ahead
    return sign * (hours * 3600 + minutes * 60 + seconds)
  }

  /// Takes one of `names`, whole or as its first three letters, and gives its index.
  mutating func name(among names: [String]) -> Int? {
    guard bytes.count - position >= 3 else { return nil }
    for index in names.indices where take(word: names[index].utf8.prefix(3)) {
      _ = take(word: names[index].utf8.dropFirst(3))
      return index
    }
    return nil
  }

  /// Takes the minutes or seconds of a time, with the colon before them if there is one.
  mutating func sixtieths() -> Int? {
    var ahead = self
    _ = ahead.take(":")
    guard let count = ahead.number(digits: 2...2), count < 60 else { return nil }
    self = ahead
    return count
  }

  private func digit(at index: Int) -> Int? {
    guard index < bytes.count, bytes[index] &- 0x30 < 10 else { return nil }
    return Int(bytes[index] &- 0x30)
  }
}
