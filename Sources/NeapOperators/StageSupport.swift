import NeapCore

/// A stage whose whole state is one count.
protocol CountingStage: Stage {
  var count: Int { get set }
}

extension CountingStage {
  func saved() -> Snapshot { Snapshot(Value(count)) }
  mutating func restore(_ saved: Snapshot) throws { count = try saved.value.requireInteger() }
}

/// The ids of the children that a stage started together, with nil for those that have finished.
struct ChildList {
  private(set) var ids: [Int?]

  init(_ ids: [Int] = []) { self.ids = ids }
  init(saved: Value) { ids = saved.parts.map(\.value.int) }

  var saved: Value { Value(ids.map { $0.map { Value($0) } ?? .null }) }

  mutating func forget(_ child: Child) { if let index = ids.firstIndex(of: child.id) { ids[index] = nil } }
}

extension Streams {
  static let parameter = Parameter<Streams>("with", summary: "A definition, a path to one, or an array of these.")
}

extension Value {
  /// An array of the value or of nothing, for saving. Its element 0 is the optional again.
  init(optional: Value?) { self.init(optional.map { [$0] } ?? []) }
}
