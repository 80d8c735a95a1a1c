extension PlanPart {
  /// Its name, its arguments, and the labels of the pipelines that it may start.
  var identity: Value { [Value(placement.name), placement.json, subplanLabels] }

  var subplanLabels: Value { Value((self as? StagePlan)?.subplans.map { Value($0.label) } ?? []) }
}

extension Plan {
  /// A source goes on from its saved position only if this is the same.
  var headIdentity: Value { source?.identity ?? .null }

  /// For each saved stage, the index of the one that takes over its state, if any.
  ///
  /// Stages are matched by name and occurrence. Those that are unchanged go first, so that adding an operator before
  /// another of the same name leaves each with its own state.
  func matches(for saved: [Value]) -> [Int?] {
    var matches = [Int?](repeating: nil, count: saved.count)
    var free = Array(stages.map(\.identity).enumerated())
    for likeness in [{ $0 }, { [$0[0] ?? .null, $0[2] ?? .null] }, { $0[0] ?? .null }] as [(Value) -> Value] {
      var candidates = Dictionary(grouping: free.reversed()) { likeness($0.element) }
      for index in saved.indices where matches[index] == nil {
        matches[index] = candidates[likeness(saved[index])]?.popLast()?.offset
      }
      free = candidates.values.joined().sorted { $0.offset < $1.offset }
    }
    return matches
  }
}
