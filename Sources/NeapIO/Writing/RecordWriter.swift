import NeapCore
import NeapSystem

/// Writes values to a descriptor, which stays the caller's.
///
/// A failed write throws a `SystemError`. A value that the format cannot hold throws a `StreamFailure`, and none of it
/// is written.
package final class RecordWriter {
  /// Waking a thread for less would cost more than it saves.
  private static let backgroundBlockSize = 8 * blockSize

  private let descriptor: Int32
  private let name: String
  private let log: (LogMessage) -> Void
  @exclusivity(unchecked) private var buffer = ByteBuffer(capacity: blockSize + 4096)
  private let encoder: any RecordEncoder
  /// Raw text must not drive a terminal.
  private let escapesControls: Bool
  /// Full blocks go to another thread. Not for a pipe, where a log line could then land inside a record.
  private let usesThread: Bool
  private var background: BackgroundWriter?

  package init(
    format: OutputFormat, options: WritingOptions = WritingOptions(), descriptor: Int32, name: String,
    threads: Int = 1, log: @escaping (LogMessage) -> Void = { _ in }
  ) {
    (self.descriptor, self.name, self.log) = (descriptor, name, log)
    escapesControls = [.csv, .tsv, .lines].contains(format) && isatty(descriptor) == 1
    usesThread = threads > 1 && FileStatus(descriptor: descriptor)?.isRegular == true
    encoder =
      switch format {
      case .jsonl: JSONLinesEncoder()
      case .csv: CSVEncoder(options, delimiter: options.delimiter ?? .comma)
      case .tsv: CSVEncoder(options, delimiter: options.delimiter ?? .tab)
      case .table: TableEncoder(options)
      case .json: JSONArrayEncoder()
      case .lines: LinesEncoder()
      }
  }

  deinit { background?.close() }

  package func write(_ value: Value) throws {
    try encoder.encode(value, into: buffer)
    guard buffer.count >= (usesThread ? Self.backgroundBlockSize : blockSize) else { return }
    if usesThread { background = background ?? (try? BackgroundWriter(descriptor: descriptor, name: name)) }
    if let background { try background.write(&buffer) } else { try send() }
  }

  /// Writes out what is buffered.
  ///
  /// - Parameter releasesHeldRows: Also the rows that a table holds back to align them. A checkpoint says no, so that
  ///   it has no effect on the output; they are then part of `saved()`.
  package func flush(releasesHeldRows: Bool = true) throws {
    if releasesHeldRows { encoder.release(into: buffer) }
    try send()
  }

  /// Ends the output, as with the bracket of a JSON array, and flushes it.
  package func finish() throws {
    encoder.finish(into: buffer)
    try send()
    for column in encoder.unusedColumns {
      log(
        LogMessage(
          "no record has the field \(Value(column)), so its column is empty", from: "--columns", isWarning: true))
    }
  }

  /// What a writer needs to go on from the end of what has been flushed.
  package func saved() -> Value { encoder.saved }

  package func restore(_ saved: Value) throws { try encoder.restore(saved) }

  private func send() throws(SystemError) {
    if escapesControls {
      let text = String(decoding: buffer.bytes, as: UTF8.self).escapingControls(keepingLayout: true)
      buffer.truncate()
      buffer.append(text)
    }
    defer { buffer.truncate() }
    try background?.wait()
    guard writeAll(buffer.bytes, to: descriptor) else { throw SystemError("cannot write \(name)") }
  }
}
