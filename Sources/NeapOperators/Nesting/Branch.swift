import NeapCore

/// `branch`, and `aggregate`, which keeps each branch's last value for one object.
struct Branch: NestingStage {
  static let into = Parameter<Named<Plan>>("into", summary: "The branches.")
  static let fields = Parameter<Named<Plan>>("fields", summary: "A branch for each field of the result.")

  static let spec = OperatorSpec(
    name: "branch",
    summary: #"Sends every value through each branch, and emits `{"key", "value"}` with the branch's name."#,
    parameters: [into], traits: .startsChildrenAtOnce,
    example: Example(
      #"{"branch": {"into": {"first": [{"first": {}}], "n": [{"count": {}}]}}}"#, from: "[7, 8]",
      to: #"[{"key": "first", "value": 7}, {"key": "n", "value": 2}]"#)
  ) { try Branch($0, into, aggregates: false) }

  static let aggregateSpec = OperatorSpec(
    name: "aggregate",
    summary: "Sends every value through each branch, and at finish emits an object of their last values.",
    details: "A branch that has emitted nothing gives null.", parameters: [fields], traits: .startsChildrenAtOnce,
    example: Example(
      #"{"aggregate": {"fields": {"n": [{"count": {}}], "top": [{"max": {}}]}}}"#, from: "[3, 9, 4]",
      to: #"[{"n": 3, "top": 9}]"#)
  ) { try Branch($0, fields, aggregates: true) }

  private let branches: [(name: String, element: Plan)]
  private let aggregates: Bool
  private var children = ChildList()
  private var lastValues: [Value]

  private init(_ arguments: Arguments, _ parameter: Parameter<Named<Plan>>, aggregates: Bool) throws {
    branches = arguments[parameter].members
    guard !branches.isEmpty else { throw arguments.problem(with: parameter, "is empty", fix: "name a branch") }
    self.aggregates = aggregates
    lastValues = Array(repeating: .null, count: branches.count)
  }

  mutating func start(_ run: inout StageContext) {
    children = ChildList(
      branches.enumerated().map { run.start($1.element, name: aggregates ? Value($0) : Value($1.name)) })
  }

  func receive(_ value: Value, _ run: inout StageContext) {
    for case let child? in children.ids { run.feed(value, to: child) }
  }

  mutating func child(_ child: Child, sent value: Value, _ run: inout StageContext) throws {
    if aggregates {
      lastValues[try child.name.requireInteger()] = value
    } else {
      run.send(child.labelling(value, run.builder))
    }
  }

  mutating func childFinished(_ child: Child, _ run: inout StageContext) {
    children.forget(child)
    guard run.childCount == 0 else { return }
    if aggregates { run.send(Value(members: zip(branches, lastValues).map { ($0.name, $1) })) }
    run.end()
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {
    guard case .finished = ending else { return run.end(ending) }
    for case let child? in children.ids { run.close(child) }
  }

  func saved() -> Snapshot {
    Snapshot([children.saved, Value(lastValues)], holdsValues: lastValues.contains { !$0.isNull })
  }

  mutating func restore(_ saved: Snapshot) throws {
    children = ChildList(saved: try saved.value.required(0))
    lastValues = try lastValues.indices.map(saved.value.required(1).required)
  }
}
