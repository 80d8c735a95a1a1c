import Neap
import NeapIO

/// Reads bytes whole, in pieces, and again from a checkpoint, which must all give the same.
func checkReading(_ bytes: [UInt8], options: ReadingOptions, seed: Int) throws {
  let whole = try Reading(bytes, options).events()
  let pieces = try Reading(bytes, options, step: 1 + seed % 11)
  let before = try pieces.events(values: 1 + seed % 3)
  guard !pieces.hasEnded else { return try expectSame(before, whole, "pieces read as the whole does") }
  let after = try Reading(bytes, options, restoring: pieces.run.saved()).events()
  try expectSame(before + after, whole, "pieces and a restored run read as the whole does")
}

private final class Reading {
  private final class Log {
    var events: [String] = []
  }

  let run: Run
  private(set) var hasEnded = false
  private let log = Log()

  init(_ bytes: [UInt8], _ reading: ReadingOptions, step: Int? = nil, restoring saved: Value? = nil) throws {
    var options = RunOptions(clock: .virtual)
    options.inputs[""] = .reading(bytes, name: "in", options: reading, step: step)
    options.skipsBadRecords = true
    options.skipped = { [log] in log.events.append("bad at \($0.line ?? 0): \($0.record ?? .null)") }
    let plan = Plan(source: .mainInput())
    run = try saved.map { try Run(plan, options: options, restoring: $0) } ?? Run(plan, options: options)
  }

  /// Up to that many values, with the bad records before them.
  func events(values limit: Int = .max) throws -> [String] {
    var count = 0
    while count < limit, !hasEnded {
      switch run.advance() {
      case .value(let value):
        try expectSame(Value(json: value.description).description, value.description, "a record is compact JSON")
        log.events.append("\(value) at \(run.outputPlace?.line ?? 0)")
        count += 1
      case .ended(let ending):
        log.events.append(ending.failure.map { "failed at \($0.line ?? 0)" } ?? "finished")
        hasEnded = true
      case .idle, .busy: break
      }
    }
    return log.events
  }
}
