import CNeapJSON
import NeapCore

/// Decodes batches ahead of their turn, and runs their records through the pipeline's head. Each thread has its own.
final class BatchPreparer {
  /// Past this many bytes of results, the rest of a batch is left for its turn.
  private static let budget = 1 << 20
  /// Past this many records that the run must do again, the head is given up for the batch.
  private static let patience = 16

  private let runner: PerRecordRunner?
  /// Nil on the run's own thread.
  private let loans: Loans?

  /// If the head cannot be started here, the run's own stages do all the work.
  init(_ head: PerRecordPlan, isWorker: Bool) {
    runner = head.stages.isEmpty ? nil : try? PerRecordRunner(head)
    loans = isWorker ? Loans() : nil
  }

  func prepare(_ batch: Batch, while isWanted: () -> Bool) {
    var (decoded, prepared) = (Queue<Record>(), Queue<Record>())
    swap(&decoded, &batch.records)
    var (size, misses) = (0, 0)
    loans?.begin(batch)
    while size < Self.budget, isWanted(), var record = decoded.popFirst() ?? batch.decode() {
      if let runner, misses < Self.patience, record.warning == nil, case .value(let value) = record.answer {
        var (count, result) = (0, Value?.none)
        runner.process(value) {
          count += 1
          if case .value(let value) = $0 { result = value }
        }
        guard count > 0 else { continue }
        if count == 1, let result {
          (record.answer, record.isPastHead) = (.value(result), true)
        } else {
          misses += 1
        }
      }
      size += MemoryLayout<Record>.stride + record.answer.footprint
      if let loans, case .value(let value) = record.answer { loans.lend(value, with: batch) }
      prepared.append(record)
    }
    while let record = decoded.popFirst() { prepared.append(record) }
    batch.records = prepared
  }
}

extension SourceAnswer {
  /// Roughly the bytes that it keeps alive beside the record's own text.
  fileprivate var footprint: Int {
    guard case .value(let value) = self else { return 512 }
    return value.withRef { Int($0.node.pointee.end) + 16 * Int($0.node.pointee.span) } ?? 0
  }
}
