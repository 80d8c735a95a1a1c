import NeapCore

/// A value, made small enough to draw.
struct Marble {
  private static let widest = 24
  private static let mostLines = 5

  /// Its JSON, or the start of that.
  let text: String
  /// The JSON if that is short. Otherwise a line for each of its first fields or elements.
  let lines: [String]

  init(_ value: Value) {
    text = value.brief(width: 500)
    let parts = Array(value.parts.prefix(Self.mostLines + 1))
    guard text.displayWidth > Self.widest - (value.kind == .object && parts.count > 1 ? 10 : 0), !parts.isEmpty else {
      lines = [text.clipped(toWidth: Self.widest)]
      return
    }
    let shown = parts.count > Self.mostLines ? parts.prefix(Self.mostLines - 1) : parts[...]
    let rest = value.parts.count { _ in true } - shown.count
    let listed = shown.enumerated().map { index, part in
      let before = value.kind == .object ? part.key.brief(width: 14) + ": " : index == 0 ? "[" : " "
      let after = value.kind == .object ? "" : index == parts.count - 1 ? "]" : ","
      return before + part.value.brief(width: Self.widest + 4 - before.displayWidth - after.count) + after
    }
    lines = listed + (rest > 0 ? ["… \(rest) more"] : [])
  }

  var width: Int { lines.map(\.displayWidth).max() ?? 0 }
}
