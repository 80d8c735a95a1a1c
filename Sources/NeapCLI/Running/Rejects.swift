import Neap
import NeapIO

/// The bad records that a run skips.
final class Rejects {
  private(set) var file: OutputFile?
  private var writer: RecordWriter?
  private var first: StreamFailure?
  /// The run cannot hear of a failed write, so that waits for the next flush.
  private var fault: (any Error)?

  func write(to file: OutputFile) {
    self.file = file
    writer = RecordWriter(format: .jsonl, descriptor: file.descriptor, name: file.name)
  }

  func add(_ failure: StreamFailure) {
    first = first ?? failure
    guard let writer, fault == nil else { return }
    do { try writer.write(failure.rejectsEntry) } catch { fault = error }
  }

  func flush() throws {
    if let fault { throw fault }
    try writer?.flush()
  }

  func summary(count: Int) -> String? {
    guard count > 0 else { return nil }
    let detail = file.map { "; see \($0.name)" } ?? first.map { count == 1 ? ": \($0)" : ", such as \($0)" }
    return "skipped \(count) \(count == 1 ? "record" : "records")\(detail ?? "")"
  }
}
