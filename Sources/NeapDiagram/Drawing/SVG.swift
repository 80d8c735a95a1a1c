import NeapCore

/// A picture that follows its viewer's choice of light or dark. Shapes get their looks from the classes in `style`.
struct SVG {
  enum Anchor: String { case start, middle, end }

  /// Of one column of text, which is monospaced.
  static let columnWidth = 7.3
  static let lineHeight = 15.0
  static let margin = 24.0
  static let colourCount = 6

  private static let style = """
    text{font:12px ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#1c2733;white-space:pre}
    .title{font:600 16px system-ui,-apple-system,"Segoe UI",sans-serif}.name{font-weight:700}.faint{fill:#5b6876}
    .paper{fill:#fff;stroke:#d9e0e7}.band{fill:#f2f5f8}.grid{stroke:#e6ebf0}.bar{fill:#3b82d6}
    .rail,.end,.alarm,.series{fill:none;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}
    .rail{stroke:#b4bfca}.dotted{stroke-dasharray:0 6}.end{stroke:#1c2733}.alarm{stroke:#d1242f}.series{stroke:#3b82d6}
    .c0{fill:#d9eaff;stroke:#3b82d6}.c1{fill:#ffecc2;stroke:#c98a12}.c2{fill:#d3f3df;stroke:#2f9e62}
    .c3{fill:#ebe0ff;stroke:#8a63d8}.c4{fill:#cff1f4;stroke:#1e9aa8}.c5{fill:#ffe0e6;stroke:#d9587a}
    @media (prefers-color-scheme:dark){
    text{fill:#e8eef4}.faint{fill:#97a5b3}.paper{fill:#11171e;stroke:#2b3642}.band{fill:#19212b}.grid{stroke:#232d38}
    .rail{stroke:#4a5867}.end{stroke:#e8eef4}.alarm{stroke:#ff7b72}.bar{fill:#5ea2f0}.series{stroke:#5ea2f0}
    .c0{fill:#17375e;stroke:#5ea2f0}.c1{fill:#4a3710;stroke:#e0a93b}.c2{fill:#14402a;stroke:#4cc585}
    .c3{fill:#35275c;stroke:#a98bf0}.c4{fill:#103f46;stroke:#40bfcd}.c5{fill:#54202f;stroke:#f07f9d}}
    """

  private var elements: [String] = []

  static func width(of text: String) -> Double { Double(text.displayWidth) * columnWidth }

  /// Writes one line, whose middle is at `y`.
  mutating func text(_ text: String, x: Double, y: Double, anchor: Anchor = .start, _ classes: String = "") {
    guard !text.isEmpty else { return }
    let looks =
      (classes.isEmpty ? "" : #" class="\#(classes)""#) + (anchor == .start ? "" : #" text-anchor="\#(anchor)""#)
    elements.append(#"<text x="\#(x.short)" y="\#((y + 4).short)"\#(looks)>\#(Self.escaped(text))</text>"#)
  }

  mutating func box(x: Double, y: Double, width: Double, height: Double, radius: Double, _ classes: String) {
    let place = #"x="\#(x.short)" y="\#(y.short)" width="\#(width.short)" height="\#(height.short)""#
    elements.append(#"<rect \#(place) rx="\#(radius.short)" class="\#(classes)"/>"#)
  }

  mutating func line(_ points: [(x: Double, y: Double)], _ classes: String) {
    let path = points.map { "\($0.x.short) \($0.y.short)" }.joined(separator: "L")
    elements.append(#"<path d="M\#(path)" class="\#(classes)"/>"#)
  }

  /// Draws shapes that show a text when they are pointed at.
  mutating func group(tip: String, _ draw: (inout SVG) -> Void) {
    elements.append("<g><title>\(Self.escaped(tip))</title>")
    draw(&self)
    elements.append("</g>")
  }

  /// Writes the title, if there is one, and gives the top of the space below.
  mutating func heading(_ title: String?, width: Double) -> Double {
    guard let title else { return Self.margin }
    text(title.brief(width: Int(width / 10)), x: Self.margin, y: Self.margin + 8, "title")
    return Self.margin + 34
  }

  /// The whole file, with notes below what has been drawn.
  func document(title: String, notes: [String], width: Double, height: Double) -> String {
    var (whole, paper) = (self, SVG())
    let lines = notes.flatMap { $0.wrapped(to: Int((width - 2 * Self.margin) / Self.columnWidth)) }
    for (index, line) in lines.enumerated() {
      whole.text(line, x: Self.margin, y: height + 14 + Double(index) * 18, "faint")
    }
    let (width, height) = (width.rounded(.up), (height + Double(lines.count) * 18 + Self.margin).rounded(.up))
    paper.box(x: 0.5, y: 0.5, width: width - 1, height: height - 1, radius: 10, "paper")
    let size = #"width="\#(width.short)" height="\#(height.short)" viewBox="0 0 \#(width.short) \#(height.short)""#
    let head = [
      #"<svg xmlns="http://www.w3.org/2000/svg" \#(size) role="img" xml:space="preserve">"#,
      "<title>\(Self.escaped(title))</title>", "<style>\n\(Self.style)\n</style>",
    ]
    return (head + paper.elements + whole.elements + ["</svg>\n"]).joined(separator: "\n")
  }

  private static func escaped(_ text: String) -> String {
    text.escapingControls().unicodeScalars.map { scalar in
      switch scalar {
      case "&": "&amp;"
      case "<": "&lt;"
      case ">": "&gt;"
      default: String(scalar)
      }
    }.joined()
  }
}

extension Double {
  fileprivate var short: String { Self.spelled((self * 10).rounded() / 10, decimals: 1) }
}

extension String {
  /// Lines of at most that many columns, broken between words.
  fileprivate func wrapped(to width: Int) -> [String] {
    split(separator: " ").reduce(into: []) { lines, word in
      if let last = lines.last, last.displayWidth + String(word).displayWidth < width {
        lines[lines.count - 1] += " " + word
      } else {
        lines.append(String(word).clipped(toWidth: width))
      }
    }
  }
}
