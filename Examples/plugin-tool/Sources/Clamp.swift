import Neap

/// The tool's own operator. Its users name it as they name the built-in ones.
struct Clamp: Stage {
  static let ceiling = Parameter<Double>("max", summary: "The greatest value to let through.")

  static let spec = OperatorSpec(
    name: "clamp",
    summary: "Lowers every number above a ceiling to that ceiling.",
    parameters: [ceiling],
    state: .none,
    example: Example(#"{"clamp": {"max": 3.5}}"#, input: [1.5, 9.0], output: [1.5, 3.5]),
    make: { arguments in Clamp(ceiling: arguments[ceiling]) }
  )

  let ceiling: Double

  func receive(_ value: Value, _ run: inout StageContext) throws {
    run.send(try value.requireNumber() > ceiling ? Value(ceiling) : value)
  }
}
