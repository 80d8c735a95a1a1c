extension String {
  /// The number of a terminal's columns that it fills.
  package var displayWidth: Int { reduce(0) { $0 + $1.displayWidth } }

  /// The text with an escape for each control character, and for those that reorder text or that XML cannot hold.
  package func escapingControls(keepingLayout: Bool = false) -> String {
    var result = String.UnicodeScalarView()
    for scalar in unicodeScalars {
      switch scalar.value {
      case 0x09...0x0A where keepingLayout: result.append(scalar)
      case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069, 0xFFFE...0xFFFF:
        result += "\\u{\(String(scalar.value, radix: 16, uppercase: true))}".unicodeScalars
      default: result.append(scalar)
      }
    }
    return String(result)
  }

  /// As much of it as fills that many columns, ending in `…` if any is left out.
  package func clipped(toWidth width: Int) -> String {
    guard displayWidth > width else { return self }
    var room = width - 1
    let start = prefix { character in
      room -= character.displayWidth
      return room >= 0
    }
    return width > 0 ? start + "…" : ""
  }
}

extension Character {
  /// Two columns for East Asian characters and emoji, none for a mark that stands alone, else one.
  package var displayWidth: Int {
    guard let first = unicodeScalars.first, !first.isASCII || unicodeScalars.count > 1 else { return 1 }
    if first.properties.isEmojiPresentation || first.properties.isEmoji && unicodeScalars.contains("\u{FE0F}") {
      return 2
    }
    if [.nonspacingMark, .enclosingMark, .format].contains(first.properties.generalCategory) { return 0 }
    switch first.value {
    case 0x1100...0x115F, 0x2E80...0x303E, 0x3041...0x4DBF, 0x4E00...0xA4CF, 0xA960...0xA97F, 0xAC00...0xD7A3,
      0xF900...0xFAFF, 0xFE10...0xFE19, 0xFE30...0xFE6F, 0xFF01...0xFF60, 0xFFE0...0xFFE6, 0x16FE0...0x1B2FF,
      0x1F200...0x1F265, 0x20000...0x3FFFD:
      return 2
    default: return 1
    }
  }
}
