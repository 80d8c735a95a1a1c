import CNeapJSON
import NeapCore

/// A record a line: JSON, or the line itself.
struct LineFormat: RowFormat {
  let isJSON: Bool
  /// A line feed, unless the file has only carriage returns.
  let terminator: UInt8

  func endOfRows(in text: Bytes, scan: inout RowScan) -> Int? {
    defer { scan.offset = text.count }
    guard let first = text.find(terminator, from: scan.offset) else { return nil }
    return text[first...].lastIndex(of: terminator).map { $0 + 1 }
  }

  func endOfLine(in text: Bytes) -> Int? { text.find(terminator).map { $0 + 1 } }

  func makeDecoder(isAtStart: Bool) -> any RowDecoder {
    isJSON ? JSONLinesDecoder(self, isAtStart: isAtStart) : TextLinesDecoder(self)
  }

  /// The line at the cursor without its end, moving the cursor to the next.
  func line(in text: Bytes, at cursor: inout Cursor) -> Bytes {
    let start = cursor.offset
    var end = text.find(terminator, from: start) ?? text.count
    cursor.offset = min(end + 1, text.count)
    if end < text.count { cursor.line += 1 }
    if end > start, text[end - 1] == .carriageReturn { end -= 1 }
    return text.part(start..<end)
  }
}

private final class TextLinesDecoder: RowDecoder {
  private let format: LineFormat
  private let builder = ValueBuilder()

  init(_ format: LineFormat) { self.format = format }

  func record(in text: Bytes, at cursor: inout Cursor) -> Record? {
    guard cursor.offset < text.count else { return nil }
    let number = cursor.line
    let line = format.line(in: text, at: &cursor)
    let value = builder.build { $0.add(utf8: line) }
    return Record(
      answer: .value(value), line: number, next: cursor, warning: builder.raw.pointee.repaired ? .repaired : nil)
  }
}
