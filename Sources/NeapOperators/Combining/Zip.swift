import NeapCore

/// Queue 0 holds the values from upstream, and queue `n` those of the child named `n`.
struct Zip: NestingStage {
  static let spec = OperatorSpec(
    name: "zip", summary: "Emits arrays of the first value of each stream, the second of each, and so on.",
    details: "It finishes as soon as no more can pair.", parameters: [Streams.parameter], traits: .startsChildrenAtOnce,
    example: Example(
      #"{"zip": {"with": {"source": {"sequence": ["a", "b"]}}}}"#, from: "[1, 2, 3]", to: #"[[1, "a"], [2, "b"]]"#)
  ) { Zip(others: $0[Streams.parameter].plans) }

  let others: [Plan]
  var children = ChildList()

  mutating func start(_ run: inout StageContext) {
    children = ChildList(others.enumerated().map { run.start($1, name: Value($0 + 1)) })
  }

  func receive(_ value: Value, _ run: inout StageContext) { take(value, from: 0, &run) }

  func child(_ child: Child, sent value: Value, _ run: inout StageContext) throws {
    take(value, from: try child.name.requireInteger(), &run)
  }

  mutating func childFinished(_ child: Child, _ run: inout StageContext) {
    children.forget(child)
    review(&run)
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    if case .failed = ending { run.end(ending) } else { review(&run) }
  }

  private func take(_ value: Value, from input: Int, _ run: inout StageContext) {
    run.hold(value, in: input)
    if (0...others.count).allSatisfy({ !run.held(in: $0).isEmpty }) {
      let row = (0...others.count).compactMap { run.takeOldest(from: $0) }
      run.send(run.builder.build { $0.add(row.map(\.value)) }, madeOf: row)
    }
    review(&run)
  }

  /// Pauses the inputs that are far ahead, and ends if one has run out.
  private func review(_ run: inout StageContext) {
    run.applyBackPressure(holding: run.held().count)
    if run.upstreamHasEnded && run.held().isEmpty { run.end() }
    for (index, child) in children.ids.enumerated() {
      let count = run.held(in: index + 1).count
      if let child { run.applyBackPressure(holding: count, from: child) } else if count == 0 { run.end() }
    }
  }

  func saved() -> Snapshot { Snapshot(children.saved) }
  mutating func restore(_ saved: Snapshot) { children = ChildList(saved: saved.value) }
}
