extension StreamDefinition {
  /// Runs the operators over these elements at once, on the virtual clock, and gives what comes out.
  ///
  /// - Throws: A ``StreamFailure`` if the stream fails, or a ``DefinitionError`` if it cannot start.
  public func run<Input: Sequence & Sendable, Output: Decodable & Sendable>(
    _ input: Input, as type: Output.Type = Output.self
  ) throws -> [Output] where Input.Element: Encodable {
    try values(from: StreamInput(input), as: type).clock(.virtual).run()
  }

  /// Runs the definition's own stream or source at once, on the virtual clock, and gives what comes out.
  ///
  /// - Throws: A ``StreamFailure`` if the stream fails, or a ``DefinitionError`` if it cannot start.
  public func run<Output: Decodable & Sendable>(as type: Output.Type = Output.self) throws -> [Output] {
    try values(as: type).clock(.virtual).run()
  }

  /// The output on the real clock. An input takes the place of the definition's own stream or source.
  public func values<Output>(from input: StreamInput? = nil, as type: Output.Type = Value.self) -> StreamValues<Output>
  {
    StreamValues(setup: RunSetup(definition: self, mainInput: input))
  }

  /// The output on the real clock, for the elements of an asynchronous sequence.
  public func values<Input: AsyncSequence & Sendable, Output>(from input: Input, as type: Output.Type = Value.self)
    -> StreamValues<Output> where Input.Element: Encodable, Input.AsyncIterator: SendableMetatype
  {
    values(from: StreamInput(input), as: type)
  }

  /// The output on the real clock, for what is sent into a subject.
  public func values<Output>(from subject: StreamSubject<some Any>, as type: Output.Type = Value.self)
    -> StreamValues<Output>
  {
    values(from: StreamInput(subject), as: type)
  }
}
