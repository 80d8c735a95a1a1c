/// What a user says about the output, beside its format.
package struct WritingOptions: Sendable {
  /// The columns of CSV or a table. Other fields are left out.
  package var columns: [String]?
  package var delimiter: UInt8?
  /// Put `'` before CSV text that a spreadsheet would take for a formula.
  package var guardsFormulas = true

  package init() {}

  package static let settings: [Setting<Self>] = [
    Setting(
      "columns", .text(placeholder: "A,B"), "The columns of CSV or table output. Other fields are left out.",
      expecting: "different names parted by commas"
    ) {
      let names = $1.split(separator: ",").map {
        Array($0.utf8).withUnsafeBufferPointer { String(decoding: $0.trimmingBlanks, as: UTF8.self) }
      }.filter { !$0.isEmpty }
      return store(names.isEmpty || Set(names).count < names.count ? nil : .some(names), in: &$0.columns)
    },
    Setting(
      "output-delimiter", .text(placeholder: "CHAR"), "The character between the cells of CSV output, or 'tab'.",
      expecting: delimiterExpectation
    ) { store(delimiterByte(named: $1).map(Optional.some), in: &$0.delimiter) },
    Setting(
      "no-formula-guard", .toggle(to: false), "Put no ' before CSV text that a spreadsheet would take for a formula.",
      expecting: "true or false"
    ) { store(Bool($1), in: &$0.guardsFormulas) },
  ]
}
