import NeapCore

struct Buffer: EngineKeptStage {
  static let size = Parameter<Int>("size", summary: "The most values to hold.", min: 1)
  static let whenFull = Parameter<String>(
    "whenFull", summary: "What one value more does.", default: "fail", choices: ["fail", "dropOldest", "dropNewest"])

  static let spec = OperatorSpec(
    name: "buffer", summary: "Keeps its input flowing while what follows is not ready, and holds the values.",
    details: "Without it, a slow consumer slows the source. The end of the stream waits for the held values.",
    parameters: [size, whenFull], traits: .absorbsBackPressure, splitting: Splitting(needs: .demand),
    example: Example(#"{"buffer": {"size": 100, "whenFull": "dropOldest"}}"#, from: "[1, 2, 3]", to: "[1, 2, 3]")
  ) { Buffer(size: $0[size], whenFull: $0[whenFull]) }

  let size: Int
  let whenFull: String

  func receive(_ value: Value, _ run: inout StageContext) {
    if !run.isHeldBack {
      guard let oldest = run.takeOldest() else { return run.send(value) }
      run.send(oldest)
    } else if run.held().count >= size {
      guard whenFull != "fail" else { return run.fail(StreamFailure(.limit, "the buffer of \(size) values is full")) }
      guard whenFull == "dropOldest" else { return }
      run.takeOldest()
    }
    run.hold(value)
    run.awaitDemand()
  }

  func timerFired(_ token: Int, _ run: inout StageContext) {
    if let oldest = run.takeOldest() { run.send(oldest) }
    if !run.held().isEmpty { run.awaitDemand() }
  }

  func upstreamEnded(_ ending: Ending, _ run: inout StageContext) {}
}
