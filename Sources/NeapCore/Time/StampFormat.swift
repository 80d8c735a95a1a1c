/// How stamps are written: as ISO 8601, or by the directives of `strptime` and `strftime`. Names are in English.
package struct StampFormat: Sendable {
  enum Piece: Sendable, Equatable {
    case literal(UInt8)
    /// A directive's letter, the flag before it (`-`, `_`, `0` or `:`), and its width.
    case directive(Unicode.Scalar, flag: Unicode.Scalar?, width: Int?)
  }

  /// Nil for ISO 8601.
  let pieces: [Piece]?
  /// The format as an error names it.
  let name: String

  package static let iso8601 = StampFormat(pieces: nil, name: "ISO 8601, such as '2025-07-15T12:00:00Z'")

  /// Whether a stamp says what year it is in.
  package var hasYear: Bool {
    pieces?.contains { $0.isDirective(in: "Yys") } ?? true
  }

  /// Whether a stamp is all digits, but for a fraction, as by `%Y%m%d`.
  var isNumeric: Bool {
    pieces?.allSatisfy { $0.isDirective(in: "defHIjklLmMNsSuwyY") || $0 == .literal(UInt8(ascii: ".")) } ?? false
  }
}

extension StampFormat {
  private static let letters = "aAbBCdefGgHIjklLmMNpPsSuUVwWyYzZ"
  private static let shorthands: [Unicode.Scalar: String] = [
    "c": "%a %b %e %H:%M:%S %Y", "D": "%m/%d/%y", "F": "%Y-%m-%d", "h": "%b", "n": "\n", "r": "%I:%M:%S %p",
    "R": "%H:%M", "t": "\t", "T": "%H:%M:%S", "x": "%m/%d/%y", "X": "%H:%M:%S",
  ]

  package init(_ strptime: String) throws(TimeError) {
    self.init(pieces: try Self.pieces(of: strptime), name: "the format \(TimeError.quote(strptime.utf8))")
  }

  private static func pieces(of format: String) throws(TimeError) -> [Piece] {
    var pieces: [Piece] = []
    var rest = format.utf8[...]
    func take(from choices: String) -> UInt8? {
      rest.first.flatMap { choices.utf8.contains($0) ? rest.popFirst() : nil }
    }

    while let byte = rest.popFirst() {
      guard byte == UInt8(ascii: "%"), take(from: "%") == nil else {
        pieces.append(.literal(byte))
        continue
      }
      let start = rest
      let flag = take(from: "-_0:").map(Unicode.Scalar.init)
      let width = take(from: "123456789").map { Int($0 - 0x30) }
      if let letter = take(from: letters) {
        pieces.append(.directive(Unicode.Scalar(letter), flag: flag, width: width))
      } else if let letter = rest.popFirst(), let expansion = shorthands[Unicode.Scalar(letter)] {
        pieces += try Self.pieces(of: expansion)
      } else {
        let directive = TimeError.quote([byte] + start[..<rest.startIndex])
        throw TimeError(
          "the format \(TimeError.quote(format.utf8)) has the unknown directive \(directive); write %% for a %")
      }
    }
    return pieces
  }
}

extension StampFormat.Piece {
  fileprivate func isDirective(in letters: String) -> Bool {
    guard case .directive(let letter, _, _) = self else { return false }
    return letters.unicodeScalars.contains(letter)
  }
}
