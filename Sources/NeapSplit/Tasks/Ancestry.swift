import NeapCore

/// Follows a run of some groups, and knows the moment that it is at.
final class Ancestry: CauseObserver {
  private(set) var current = Moment(time: StreamTime(nanoseconds: .min), position: .start)
  weak var run: Run?
  /// The moments that have set timers or held values, each with the first order that it gave out.
  private var causes: [(firstOrder: Int, moment: Moment)] = []
  private var nextPruning = 1024

  func begin(_ moment: Moment) {
    current = moment
    let firstOrder = (run?.lastOrder ?? 0) + 1
    if causes.last?.firstOrder == firstOrder { causes.removeLast() }
    if causes.count >= nextPruning { prune() }
    causes.append((firstOrder, moment))
  }

  func timerWillFire(order: Int, at time: StreamTime) {
    let turn = time == current.time ? current.position : .beforeRecords
    begin((cause(of: order).map { causes[$0].moment } ?? current).firing(at: time, in: turn))
  }

  /// A group that expires closes as part of its timer.
  func childWillClose(named name: Value) {
    if current.position == .end && current.tie.first != 1 { begin(current.about(name)) }
  }

  private func cause(of order: Int) -> Int? {
    var (low, high) = (0, causes.count)
    while low < high {
      let middle = (low + high) / 2
      if causes[middle].firstOrder <= order { low = middle + 1 } else { high = middle }
    }
    return low > 0 ? low - 1 : nil
  }

  private func prune() {
    let pending = run?.pendingOrders ?? []
    causes = Set(pending.compactMap(cause)).sorted().map { causes[$0] }
    nextPruning = 2 * max(pending.count, run?.childCount ?? 0) + 1024
  }
}
