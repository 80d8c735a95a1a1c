import NeapCore

/// Keeps the values that a worker has made until the run is done with their batch, so that the worker frees them.
///
/// If the run's thread freed them, the two would queue for the allocator's lock, and a second core would gain nothing.
final class Loans {
  @exclusivity(unchecked) private var values = Queue<Value>()
  /// How many of the oldest values the run is done with.
  @exclusivity(unchecked) private var returned = 0
  private var batches: [Batch] = []

  func begin(_ batch: Batch) {
    for _ in 0..<returned { _ = values.popFirst() }
    returned = 0
    while !batches.isEmpty, isKnownUniquelyReferenced(&batches[0]) { returned += batches.removeFirst().addresses.count }
    batches.append(batch)
  }

  /// One is freed for each that is made, which keeps both on the allocator's fast path.
  func lend(_ value: Value, with batch: Batch) {
    values.append(value)
    batch.addresses.append(value.withRef { Int(bitPattern: $0.node) } ?? 0)
    guard returned > 0 else { return }
    returned -= 1
    _ = values.popFirst()
  }
}
