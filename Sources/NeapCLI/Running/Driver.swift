import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

/// Takes a run from its start to its exit status.
final class Driver {
  static let clock = Flag("clock", "CLOCK", summary: "real (the default), or virtual.", choices: ["real", "virtual"])
  static let threads = Flag("threads", "N", summary: "The most threads to read and filter on (one for each core).")
  static let flags = [clock, threads]

  private let run: Run
  private let alarm: Alarm
  private let file: OutputFile
  private let destination: any Destination
  private let rejects = Rejects()
  private let showsTime: Bool

  init(_ supply: any DefinitionSupply, inputs: Inputs, _ invocation: Invocation) throws {
    let (definition, outputs) = (supply.first, try Outputs(invocation))
    let plan = try inputs.plan(of: definition)
    try inputs.checkUse(by: plan)
    var options = inputs.runOptions(
      for: definition, clock: try invocation.choice(Self.clock) == "virtual" ? .virtual : .real)
    options.threads = try invocation.integer(Self.threads, in: 1...1024) ?? ProcessInfo.processInfo.activeProcessorCount
    options.skipsBadRecords = outputs.rejectsPath != nil
    options.skipped = rejects.add
    run = try Run(plan, options: options)

    let manner: OutputFile.Manner = run.isLive ? .inPlace : .staged
    var check = OverwriteCheck(reading: definition, inputs.paths(readBy: plan))
    try outputs.add(to: &check, manner)
    file = try OutputFile(outputs.path, manner)
    if let path = outputs.rejectsPath { rejects.write(to: try OutputFile(path, .inPlace)) }
    destination = outputs.destination(for: file, of: run, title: definition.name)
    showsTime = outputs.showsTime
    alarm = try Alarm(waking: run.waker, everyMilliseconds: 100)
  }

  func runToEnd() throws -> ExitStatus {
    do {
      let ending = try pump()
      if showsTime { try destination.write(ending.timelineEvent(at: run.timelineTime)) }
      try destination.finish()
      try rejects.flush()
      if let summary = rejects.summary(count: run.skippedCount) { Terminal.standardError.write(line: summary) }
      if let failure = ending.failure { throw failure }
      try file.commit()
    } catch let error as SystemError where error.code == EPIPE {
      try rejects.flush()
    }
    return .success
  }

  private func pump() throws -> Ending {
    while true {
      switch run.advance() {
      case .value(let value):
        do {
          try destination.write(showsTime ? ["at": run.timelineTime.value, "value": value] : value)
        } catch let failure as StreamFailure {
          run.reject(output: value, failure)
        }
      case .ended(let ending): return ending
      case .idle(let deadline):
        try destination.flush(releasesHeldRows: true)
        try rejects.flush()
        run.waker.wait(until: deadline)
      case .busy: if alarm.takeBeat() && alarm.isInterrupted { run.finishInputs() }
      }
    }
  }
}
