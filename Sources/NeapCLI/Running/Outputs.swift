import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

/// What a command line says of where values and bad records go.
struct Outputs {
  static let output = Flag("output", "FILE", summary: "Writes to this file, and not to standard output.")
  static let format = Flag(
    "output-format", "FORMAT",
    summary: "jsonl, json, csv, tsv, table or lines. By default the output's extension tells, or else it is jsonl.",
    choices: OutputFormat.allCases.map(\.rawValue))
  static let timeline = Flag("timeline", summary: "Writes each value with its time, and then the ending.")
  static let rejects = Flag("rejects", "FILE", summary: "Skips bad records, and writes them to this file.")
  static let plot = Flag(
    "plot", summary: "Draws the values at the end, as bars or a line. With --output FILE.svg it is a picture.")
  static let flags = [output, format, plot] + WritingOptions.settings.map(Flag.init) + [timeline, rejects]

  /// `-` is standard output.
  let path: String
  let rejectsPath: String?
  let showsTime: Bool
  private let format: OutputFormat
  private let plotFormat: PictureFormat?
  private let writing: WritingOptions

  init(_ invocation: Invocation) throws {
    path = try invocation.path(Self.output) ?? "-"
    rejectsPath = try invocation.path(Self.rejects)
    showsTime = invocation.has(Self.timeline)
    format =
      try invocation.choice(Self.format).flatMap(OutputFormat.init(rawValue:)) ?? OutputFormat(path: path) ?? .jsonl
    writing = try invocation.applying(WritingOptions.settings, to: WritingOptions())
    plotFormat = try invocation.has(Self.plot) ? PictureFormat(path: path) : nil
    try checkFlags(invocation)
    try checkName(hasFormat: plotFormat != nil || invocation.has(Self.format))
  }

  /// Refuses a flag that would have no effect, or could not be honoured.
  private func checkFlags(_ invocation: Invocation) throws(UsageError) {
    let spelling = WritingOptions.settings.map(Flag.init)
    if plotFormat != nil, let other = ([Self.format, Self.timeline] + spelling).first(where: invocation.has) {
      throw UsageError("--plot cannot be used with --\(other.name)", fix: "remove one")
    }
    let isCSV = format == .csv || format == .tsv
    if !isCSV, let flag = spelling.first(where: { invocation.has($0) && (format != .table || $0.name != "columns") }) {
      let other = flag.name == "columns" ? "choose fields with the operator select" : "remove it"
      throw UsageError("--\(flag.name) has no effect on \(format) output", fix: "add --output-format csv, or \(other)")
    }
    if isCSV, showsTime, writing.columns == nil {
      throw UsageError(
        "\(format) output has no column for the ending that --timeline writes",
        fix: "add --columns at,value,finished,failed, or choose another format")
    }
  }

  /// Refuses a name that promises what will not be in the file.
  private func checkName(hasFormat: Bool) throws(UsageError) {
    let suffix = path.split(separator: ".", omittingEmptySubsequences: false).dropFirst().last?.lowercased() ?? ""
    if let program = ["gz": "gzip", "bz2": "bzip2", "xz": "xz", "zst": "zstd", "zip": "zip"][suffix] {
      throw UsageError(
        "--output does not compress, so \(path) would be misnamed", fix: "pipe the output through \(program)")
    }
    let foreign = ["xlsx", "xls", "ods", "parquet", "xml", "yaml", "yml", "html", "pdf", "png", "svg"]
    guard hasFormat || !foreign.contains(suffix) else {
      throw UsageError(
        "\(path) would hold JSON Lines, and so be misnamed",
        fix: suffix == "svg" ? "add --plot" : "name a .csv, .json or .jsonl file, or add --output-format")
    }
  }

  /// All that decides how values are spelled. A file is not to be continued in another form.
  var form: Value {
    [
      Value(format.rawValue), Value(showsTime), Value((writing.columns ?? []).map { Value($0) }),
      Value(Int(writing.delimiter ?? 0)),
    ]
  }

  /// Adds the files that may be written.
  func add(to check: inout OverwriteCheck) throws(UsageError) {
    try check.willWrite(path, as: path == "-" ? "standard output" : "--output \(path)")
    if path != "-" {
      let staging = OutputFile.stagingPath(of: path)
      try check.willWrite(staging, as: "the unfinished output \(staging)")
    }
    if let rejectsPath { try check.willWrite(rejectsPath, as: "--rejects \(rejectsPath)") }
  }

  func destination(for file: OutputFile, of run: Run, title: String?) -> any Destination {
    if let plotFormat { return PlotDestination(file: file, isSVG: plotFormat == .svg, title: title, run: run) }
    return RecordWriter(
      format: format, options: writing, descriptor: file.descriptor, name: file.name, threads: run.options.threads,
      log: run.options.log)
  }
}

extension Invocation {
  /// Refuses an input after `--` that is no file, and is surely meant as a flag.
  func checkNoFlagTrails() throws(UsageError) {
    guard let word = trailingOperands.first(where: { $0.hasPrefix("--") && access($0, F_OK) != 0 }) else { return }
    throw UsageError("'\(word)' comes after '--', where only input files go", fix: "put flags before '--'")
  }

  func path(_ flag: Flag) throws(UsageError) -> String? {
    try value(flag, expecting: "a file's name") { $0.isEmpty ? nil : $0 }
  }
}
