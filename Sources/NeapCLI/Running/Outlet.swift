import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

/// A run's open output and rejects.
final class Outlet {
  /// How long a table waits for more rows to align, in nanoseconds.
  private static let holdingTime: Int64 = 50_000_000

  let file: OutputFile
  let isOnTerminal: Bool
  /// Waiting for a regular file is no pause, and must not change how a table is aligned.
  var inputCanPause = true
  /// Kept if the input can be replayed and the output cannot be cut back.
  @exclusivity(unchecked) var sent: SentValues?
  private let outputs: Outputs
  private let destination: any Destination
  private let rejects: Rejects
  /// A value has been written since held rows were last let out.
  @exclusivity(unchecked) private var mayHoldRows = false
  private var releaseTime: Int64?

  init(_ outputs: Outputs, _ manner: OutputFile.Manner, of run: Run, title: String?, rejects: Rejects) throws {
    (self.outputs, self.rejects) = (outputs, rejects)
    if let path = outputs.rejectsPath { rejects.write(to: try OutputFile(path, .inPlace)) }
    file = try OutputFile(outputs.path, manner)
    isOnTerminal = isatty(file.descriptor) == 1
    destination = outputs.destination(for: file, of: run, title: title)
  }

  func write(_ value: Value, of run: Run) throws {
    func send() throws {
      try destination.write(outputs.showsTime ? ["at": run.timelineTime.value, "value": value] : value, of: run)
    }
    mayHoldRows = true
    do {
      if let sent { try sent.once(value, send: send) } else { try send() }
    } catch let failure as StreamFailure {
      run.reject(output: value, failure)
    }
  }

  func flush() throws {
    try destination.flush(releasesHeldRows: false)
    try rejects.flush()
  }

  /// Flushes because the run has to wait, and says until when it may.
  func pause(until deadline: Int64?) throws -> Int64? {
    try flush()
    guard mayHoldRows, inputCanPause || deadline != nil else { return deadline }
    let now = SystemClock.monotonic
    releaseTime = releaseTime ?? now + Self.holdingTime
    if let releaseTime, now < releaseTime { return min(releaseTime, deadline ?? .max) }
    (mayHoldRows, releaseTime) = (false, nil)
    try destination.flush(releasesHeldRows: true)
    return deadline
  }

  /// Ends the output. A run that is only stopped has no ending.
  func finish(_ ending: Ending?, of run: Run) throws {
    let last = Result {
      if outputs.showsTime, let ending { try destination.write(ending.timelineEvent(at: run.timelineTime), of: run) }
    }
    try destination.finish()
    try rejects.flush()
    if ending?.failure == nil { try last.get() }
  }

  // MARK: Checkpoints

  /// Flushes, and gives what `start(at:)` needs to come back to this point.
  func mark() throws -> Value {
    try destination.flush(releasesHeldRows: !file.canRewind)
    try rejects.flush()
    return .snapshot([
      "form": outputs.form, "output": file.mark(), "writer": destination.saved(),
      "rejects": rejects.file?.mark() ?? .null,
    ])
  }

  func sync() throws {
    try file.sync()
    try rejects.file?.sync()
  }

  /// Cuts the files back to a mark, or empties them. Output that cannot be cut back starts a document of its own.
  func start(at mark: Value?) throws {
    var lengths: (output: Int?, rejects: Int?)
    if let mark {
      lengths = (try file.length(at: mark["output"]), try rejects.file?.length(at: mark["rejects"]))
      if let length = lengths.output, length > 0 || mark["form"] == outputs.form {
        guard mark["form"] == outputs.form else {
          throw UsageError(
            "\(file.name) was begun in another format", fix: "give the same flags as before, or name a new file")
        }
        try destination.restore(mark.required("writer"))
      }
    }
    try file.truncate(to: lengths.output ?? 0)
    try rejects.file?.truncate(to: lengths.rejects ?? 0)
  }
}
