import NeapCore

extension ArraySlice<CSVSample.Row> {
  /// A warning if the first row, which is read as the header, may be data or a title.
  func doubtfulHeader(mayBeTitle: Bool) -> String? {
    guard let header = first else { return nil }
    let (rows, next) = (dropFirst(), dropFirst().first)
    let hasNumbers = header.numberCount > 0 && (header.cells[0].isNumber || next?.numberCount == header.numberCount)
    if hasNumbers || zip(header.cells, next?.cells ?? []).contains(where: { $0.isDatum && $0.isLike($1) }) {
      return "the first row looks like data, but is read as the header; if it is data, use --no-header"
    }
    let standsApart = next?.followsBlankRow == true && rows.dropFirst().contains { !$0.followsBlankRow }
    guard mayBeTitle, standsApart || header.extent == 1 && next?.extent ?? 0 > 1 && header.cells.count > 1 else {
      return nil
    }
    return "the first row may be a title, but is read as the header; --skip-rows settles where the header is"
  }

  /// A warning about the first cell that stays text though a person would expect a number there.
  ///
  /// Such cells also show a row of units, or a second row of the header.
  func doubtfulNumber(in dialect: CSVDialect) -> String? {
    let separator = dialect.groupsThousands ? dialect.otherMark : nil
    for (place, name) in dialect.columns.enumerated() {
      let cells = compactMap { place < $0.cells.count && !$0.cells[place].isBlank ? $0.cells[place] : nil }
      let texts = cells.filter { cell in
        !cell.isNumber && separator.map { CSVNumber.isGrouped(cell.text, by: $0) } != true
      }.map(\.text)
      let isMostlyNumbers = 2 * texts.count <= cells.count
      guard let text = isMostlyNumbers ? texts.first : texts.first(where: \.looksLikeNumber) else { continue }
      return "in the column \(Value(name).excerpt), \(Value(utf8: text).excerpt) is not plainly a number, so it stays "
        + "text; see --decimal, --skip-rows and --no-infer"
    }
    return nil
  }
}

extension Bytes {
  /// Whether it is a number as spreadsheets show them, with thousands apart or a minus in another form.
  fileprivate var looksLikeNumber: Bool {
    let text = trimmingBlanks
    if CSVNumber.isGrouped(text, by: .comma) || CSVNumber.isGrouped(text, by: .point) && text.contains(.comma) {
      return true
    }
    let spelled = String(decoding: text.prefix(40), as: UTF8.self)
    let isDressed = spelled.hasPrefix("−") || spelled.hasSuffix("-") || spelled.hasPrefix("(") && spelled.hasSuffix(")")
    let hasWideGap = spelled.contains("\u{A0}") || spelled.contains("\u{202F}")
    return (isDressed || hasWideGap || spelled.hasPrefix(".")) && spelled.contains(where: \.isNumber)
      && spelled.allSatisfy { $0.isNumber || "−-().,\u{A0}\u{202F}".contains($0) }
  }
}
