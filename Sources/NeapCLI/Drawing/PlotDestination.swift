import Neap
import NeapCommandLine
import NeapDiagram

/// Gathers a run's values, and draws them at its end.
final class PlotDestination: Destination {
  private let file: OutputFile
  private let isSVG: Bool
  private let isTimed: Bool
  private var plot: Plot

  init(file: OutputFile, isSVG: Bool, title: String?, run: Run) {
    (self.file, self.isSVG, plot) = (file, isSVG, Plot(title: title))
    // On the real clock, the time of a file's record says only how fast it was read.
    isTimed = run.options.clock == .virtual || run.plan.sources.contains { $0.time != nil }
  }

  func write(_ value: Value, of run: Run) throws { try plot.add(value, at: isTimed ? run.timelineTime : nil) }

  func finish() throws {
    try file.write(isSVG ? plot.svg : plot.text(columns: file.terminal.columns, hasColour: file.terminal.hasColour))
  }

  func flush(releasesHeldRows: Bool) {}
  func saved() -> Value { .null }
  func restore(_ saved: Value) {}
}
