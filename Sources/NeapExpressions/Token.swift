import NeapCore

/// A word of an expression, as far as the simple ones need it.
enum Token: Equatable {
  case name(String)
  case symbol(String)
  /// A number that Lua and JSON spell alike, or a string without escapes.
  case literal(Value)
  /// The playground's `%d`.
  case placeholder
  /// Anything else, which only Lua understands.
  case other

  private static let pairs = ["==", "~=", "!=", "<=", ">=", "//", "&&", "||", "<>", "..", "<<", ">>"]

  /// Without comments, as in the playground's dialect, `--` is two minus signs.
  static func all(in text: String, withComments: Bool = true) -> [Token] {
    var rest = Array(text.utf8)[...]
    var tokens: [Token] = []
    while true {
      rest = rest.drop(while: \.isJSONSpace)
      guard let first = rest.first else { return tokens }
      tokens.append(read(startingWith: first, from: &rest, withComments: withComments))
    }
  }

  private static func read(startingWith first: UInt8, from rest: inout ArraySlice<UInt8>, withComments: Bool) -> Token {
    func take(_ count: Int) -> String {
      defer { rest = rest.dropFirst(count) }
      return String(decoding: rest.prefix(count), as: UTF8.self)
    }
    if let length = lengthOfLongBrackets(rest) ?? (withComments ? lengthOfComment(rest) : nil) {
      rest = rest.dropFirst(length)
      return .other
    }
    switch Unicode.Scalar(first) {
    case "\"", "'": return string(from: &rest)
    case "0"..."9":
      let number = try? Value(json: take(rest.prefix { isInName($0) || $0 == UInt8(ascii: ".") }.count))
      return number.map(Token.literal) ?? .other
    case "%" where rest.dropFirst().prefix(while: isInName).elementsEqual("d".utf8):
      rest = rest.dropFirst(2)
      return .placeholder
    case _ where isInName(first): return .name(take(rest.prefix(while: isInName).count))
    default: return .symbol(take(pairs.contains { rest.starts(with: $0.utf8) } ? 2 : 1))
    }
  }

  private static func string(from rest: inout ArraySlice<UInt8>) -> Token {
    let quote = rest.removeFirst()
    var (bytes, isPlain) = ([UInt8](), true)
    while let byte = rest.popFirst(), byte != quote {
      if byte == UInt8(ascii: "\\") { (isPlain, rest) = (false, rest.dropFirst()) }
      bytes.append(byte)
    }
    return isPlain ? .literal(Value(utf8: bytes)) : .other
  }

  private static func lengthOfComment(_ text: ArraySlice<UInt8>) -> Int? {
    guard text.starts(with: "--".utf8) else { return nil }
    return lengthOfLongBrackets(text.dropFirst(2)).map { $0 + 2 } ?? text.prefix { $0 != 0x0A && $0 != 0x0D }.count
  }

  private static func lengthOfLongBrackets(_ text: ArraySlice<UInt8>) -> Int? {
    guard text.first == UInt8(ascii: "[") else { return nil }
    let signs = text.dropFirst().prefix { $0 == UInt8(ascii: "=") }
    guard text.dropFirst(signs.count + 1).first == UInt8(ascii: "[") else { return nil }
    let closing = [UInt8(ascii: "]")] + signs + [UInt8(ascii: "]")]
    let close = text.indices.first { text[$0...].starts(with: closing) }
    return close.map { $0 + closing.count - text.startIndex } ?? text.count
  }

  private static func isInName(_ byte: UInt8) -> Bool {
    switch Unicode.Scalar(byte) {
    case "a"..."z", "A"..."Z", "0"..."9", "_": true
    default: false
    }
  }
}
