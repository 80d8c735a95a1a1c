/// A number as it is written on paper, `digits × 10^exponent`, so that tenths add up.
package struct ExactDecimal: Sendable {
  package var digits: Int128
  package var exponent: Int

  package init(digits: Int128, exponent: Int) { (self.digits, self.exponent) = (digits, exponent) }

  /// Reads a number's spelling, to 30 significant digits. Nil for any other kind.
  package init?(_ value: Value) {
    guard value.kind == .number, value.isSound else { return nil }
    self.init(digits: value.form == .integer ? Int128(value.bits) : 0, exponent: 0)
    if value.form != .integer { value.withJSON { read($0) } }
  }

  private mutating func read(_ text: UnsafeBufferPointer<UInt8>) {
    let mantissa = text.prefix { $0 | 0x20 != UInt8(ascii: "e") }
    var isFraction = false
    for byte in mantissa where byte != UInt8(ascii: "-") {
      if byte == UInt8(ascii: ".") {
        isFraction = true
      } else if digits < 100_000_000_000_000_000_000_000_000_000 {
        digits = digits * 10 + Int128(byte - UInt8(ascii: "0"))
        exponent -= isFraction ? 1 : 0
      } else {
        exponent += isFraction ? 0 : 1
      }
    }
    if text[0] == UInt8(ascii: "-") { digits.negate() }
    guard mantissa.count < text.count else { return }
    let power = String(decoding: text[(mantissa.count + 1)...], as: UTF8.self)
    exponent += Int(Int32(power) ?? (power.hasPrefix("-") ? .min : .max))
  }

  /// How many whole units of `10^unit` the number holds, rounded down. Nil if too many.
  package func floor(inUnitsOfTenTo unit: Int) -> Int128? {
    var result = digits
    for _ in 0..<min(abs(exponent - unit), 40) {
      if exponent < unit {
        result = result.flooredQuotient(by: 10)
      } else {
        guard result.magnitude < Int128.max / 10 else { return nil }
        result *= 10
      }
    }
    return result
  }
}

extension SignedInteger {
  /// Division that rounds down, by a positive divisor.
  @inlinable package func flooredQuotient(by divisor: Self) -> Self {
    let (quotient, remainder) = quotientAndRemainder(dividingBy: divisor)
    return remainder < 0 ? quotient - 1 : quotient
  }
}
