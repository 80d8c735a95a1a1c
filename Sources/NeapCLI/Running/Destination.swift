import Neap
import NeapIO

/// Turns a run's values into output.
///
/// `write` throws a `StreamFailure` for a value that it cannot take, which makes that a bad record. Any other error
/// ends the run.
protocol Destination: AnyObject {
  func write(_ value: Value, of run: Run) throws
  /// Writes out what is buffered. Rows that are held back to be aligned may stay, and are then part of `saved()`.
  func flush(releasesHeldRows: Bool) throws
  func finish() throws
  /// What it needs to go on from the end of what has been flushed.
  func saved() -> Value
  func restore(_ saved: Value) throws
}

extension RecordWriter: Destination {
  func write(_ value: Value, of run: Run) throws { try write(value) }
}
