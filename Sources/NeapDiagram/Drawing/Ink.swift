/// Colours text for a terminal, or leaves it plain.
struct Ink {
  private static let palette = ["34", "33", "32", "35", "36", "91"]

  let hasColour: Bool

  func faint(_ text: String) -> String { styled(text, "2") }
  func bold(_ text: String) -> String { styled(text, "1") }
  func alarm(_ text: String) -> String { styled(text, "1;31") }
  func coloured(_ text: String, _ colour: Int) -> String { styled(text, Self.palette[colour % Self.palette.count]) }

  private func styled(_ text: String, _ code: String) -> String {
    hasColour && !text.isEmpty ? "\u{1B}[\(code)m\(text)\u{1B}[0m" : text
  }
}
