extension StreamValues: AsyncSequence {
  /// One run, which works only while a value is awaited, and is cancelled when the iterator goes.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let subscription: StreamSubscription
    fileprivate var values: AsyncThrowingStream<Output, any Error>.Iterator

    /// The next value, or nil once the stream has finished.
    ///
    /// - Throws: A ``StreamFailure`` if the stream fails, a ``DefinitionError`` if it cannot start, or a
    ///   `CancellationError` if the task is cancelled, which cancels the run.
    public mutating func next() async throws -> Output? { try await next(isolation: nil) }

    /// The same, without leaving an actor.
    public mutating func next(isolation actor: isolated (any Actor)?) async throws -> Output? {
      if !Task.isCancelled { subscription.request(.max(1)) }
      let value = try await values.next(isolation: actor)
      if value == nil && subscription.control.isCancelled { throw CancellationError() }
      return value
    }
  }

  /// Starts a run. A subject's values count from this moment.
  public func makeAsyncIterator() -> AsyncIterator {
    let (values, continuation) = AsyncThrowingStream.makeStream(of: Output.self)
    let control = RunControl()
    continuation.onTermination = { if case .cancelled = $0 { control.cancel() } }
    let subscriber = ClosureSubscriber<Output> { value in
      continuation.yield(value)
      return .none
    } onEnd: {
      continuation.finish(throwing: $0.error)
    }
    start(control, for: subscriber)
    return AsyncIterator(subscription: StreamSubscription(control), values: values.makeAsyncIterator())
  }
}
