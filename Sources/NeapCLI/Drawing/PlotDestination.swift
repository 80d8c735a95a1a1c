import Neap
import NeapCommandLine
import NeapDiagram

/// Gathers a run's values, and draws them at its end.
final class PlotDestination: Destination {
  private let file: OutputFile
  private let isSVG: Bool
  private let time: () -> StreamTime?
  private var plot: Plot

  init(file: OutputFile, isSVG: Bool, title: String?, run: Run) {
    (self.file, self.isSVG, plot) = (file, isSVG, Plot(title: title))
    // On the real clock, the time of a file's record says only how fast it was read.
    let isTimed = run.options.clock == .virtual || run.plan.sources.contains { $0.time != nil }
    time = { [weak run] in isTimed ? run?.timelineTime : nil }
  }

  func write(_ value: Value) throws { try plot.add(value, at: time()) }

  func finish() throws {
    try file.write(isSVG ? plot.svg : plot.text(columns: file.terminal.columns, hasColour: file.terminal.hasColour))
  }

  func flush(releasesHeldRows: Bool) {}
  func saved() -> Value { .null }
  func restore(_ saved: Value) {}
}
