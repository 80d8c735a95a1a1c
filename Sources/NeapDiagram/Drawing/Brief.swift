import NeapCore

extension String {
  /// One line of at most that many columns, which is safe on a terminal.
  func brief(width: Int) -> String {
    // Marks have no width, so the length needs a limit of its own.
    String(unicodeScalars.prefix(width * 12)).escapingControls().clipped(toWidth: width)
  }

  /// With spaces after it, or before it, to fill that many columns.
  func padded(to width: Int, atStart: Bool = false) -> String {
    atStart ? " " * (width - displayWidth) + self : self + " " * (width - displayWidth)
  }

  var withoutTrailingSpaces: String { String(dropLast(reversed().prefix { $0 == " " }.count)) }

  static func * (text: String, count: Int) -> String { String(repeating: text, count: Swift.max(count, 0)) }
}

extension Value {
  func brief(width: Int) -> String {
    withJSON { String(decoding: $0.prefix(width * 48), as: UTF8.self) }.brief(width: width)
  }

  /// The same, but a string has no quotes.
  func label(width: Int) -> String { string?.brief(width: width) ?? brief(width: width) }
}
