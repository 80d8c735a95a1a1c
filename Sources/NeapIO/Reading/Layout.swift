import NeapCore

/// How a file's text holds its records.
enum Layout: Codable {
  case jsonl(terminator: UInt8)
  case lines(terminator: UInt8)
  case json
  case csv(CSVDialect)

  /// - Parameter start: Its line counts from 0 in the file.
  func makeCutter(from start: Cursor, options: ReadingOptions) -> any Cutter {
    let format: any RowFormat
    switch self {
    case .json: return JSONCutter(at: options.at, from: start)
    case .jsonl(let terminator): format = LineFormat(isJSON: true, terminator: terminator)
    case .lines(let terminator): format = LineFormat(isJSON: false, terminator: terminator)
    case .csv(let dialect): format = dialect
    }
    return RowCutter(format, isInLongLine: start.isInside)
  }
}
