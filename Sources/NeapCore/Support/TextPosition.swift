/// A line and a column, both counted from 1. The column counts characters.
package struct TextPosition: Sendable {
  package let line: Int
  package let column: Int

  package init(offset: Int, in text: some RandomAccessCollection<UInt8>) {
    let before = text.prefix(offset)
    line = before.count { $0 == 0x0A } + 1
    column = before.reversed().prefix { $0 != 0x0A }.count { $0 & 0xC0 != 0x80 } + 1
  }
}
