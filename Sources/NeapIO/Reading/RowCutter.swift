import NeapCore

/// A format in which records can be found without being decoded, which leaves the decoding to any thread.
protocol RowFormat {
  /// The offset just past the last whole row, if there is one. `scan` keeps a longer text from being scanned again.
  func endOfRows(in text: Bytes, scan: inout RowScan) -> Int?
  /// The offset just past the first line end, heeding nothing else.
  func endOfLine(in text: Bytes) -> Int?
  func makeDecoder(isAtStart: Bool) -> any RowDecoder
}

struct RowScan {
  var offset = 0
  var isInQuotes = false
}

struct RowCutter: Cutter {
  private let format: any RowFormat
  private var scan = RowScan()
  private var isInLongLine: Bool

  init(_ format: any RowFormat, isInLongLine: Bool) { (self.format, self.isInLongLine) = (format, isInLongLine) }

  mutating func cut(_ window: TextWindow) -> Batch? {
    let text = window.bytes
    guard !text.isEmpty else { return nil }
    if isInLongLine { return skipLongLine(window) }
    let allowed = text.part(..<min(text.count, Limits.recordBytes + 1))
    let end = format.endOfRows(in: allowed, scan: &scan)
    guard end != nil || window.isAtEnd || text.count > Limits.recordBytes else { return nil }
    defer { scan = RowScan() }
    guard end != nil || text.count <= Limits.recordBytes else { return refuseLongLine(window) }
    let batch = Batch(taking: end ?? text.count, from: window)
    batch.decoder = format.makeDecoder(isAtStart: batch.offset == 0)
    return batch
  }

  private mutating func refuseLongLine(_ window: TextWindow) -> Batch {
    let message = recordLimitMessage + (scan.isInQuotes ? "; is a closing quote missing?" : "")
    let answer = SourceAnswer.unreadable(message, text: window.bytes.part(..<1024), kind: .limit)
    let (batch, next) = (Batch(taking: 0, from: window), Cursor(isInside: true))
    batch.records.append(Record(answer: answer, line: 0, next: next))
    (batch.cursor, isInLongLine) = (next, true)
    return batch
  }

  private mutating func skipLongLine(_ window: TextWindow) -> Batch {
    let end = format.endOfLine(in: window.bytes)
    isInLongLine = end == nil
    window.discard(end ?? window.bytes.count)
    let batch = Batch(taking: 0, from: window)
    batch.cursor = Cursor(line: isInLongLine ? 0 : 1, isInside: isInLongLine)
    return batch
  }
}
