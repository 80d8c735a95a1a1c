extension OperatorSpec {
  /// Declares an operator that answers each value with a closure's result, or drops it for nil.
  ///
  /// An error that the closure throws makes a bad record, as does a value that cannot be decoded as `Input`.
  /// - Parameters:
  ///   - name: What definitions call it.
  ///   - summary: One sentence on what it does.
  ///   - parameters: Anything but an object in a definition stands for the first of these.
  ///   - example: A use of it, with its result.
  ///   - transform: May be called from several threads at once.
  public static func transforming<Input: Decodable & SendableMetatype, Output: Encodable & SendableMetatype>(
    name: String, summary: String, parameters: [any AnyParameter] = [], example: Example? = nil,
    _ transform: @escaping @Sendable (Input, Arguments) throws -> Output?
  ) -> OperatorSpec {
    OperatorSpec(name: name, summary: summary, parameters: parameters, state: .none, example: example) { arguments in
      ClosureStage { try transform($0, arguments) }
    }
  }
}

extension Registry {
  /// Adds an operator without parameters, as ``OperatorSpec/transforming(name:summary:parameters:example:_:)`` makes it.
  public mutating func register<Input: Decodable & SendableMetatype, Output: Encodable & SendableMetatype>(
    operator name: String, summary: String = "", _ transform: @escaping @Sendable (Input) throws -> Output?
  ) {
    register(.transforming(name: name, summary: summary) { (input: Input, _) in try transform(input) })
  }
}

private struct ClosureStage<Input: Decodable, Output: Encodable>: Stage {
  let transform: (Input) throws -> Output?

  func receive(_ value: Value, _ run: inout StageContext) throws {
    if let output = try transform(value.decoded()) { run.send(try Value(encoding: output)) }
  }
}
