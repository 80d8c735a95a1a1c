import NeapCore
import NeapSystem

extension SourceRecipe {
  /// The records of these files, in order. The path `-` is standard input, which cannot restart.
  package static func reading(paths: [String], options: ReadingOptions, progress: ReadProgress? = nil) -> SourceRecipe {
    SourceRecipe(options.follows ? .followed : .recorded, canRestart: !paths.contains("-")) {
      WholeFileSource(paths: paths, options: options)
    }
  }
}

package enum FileSource {
  static let path = Parameter<File>("path", summary: "The file to read.")

  package static let spec = SourceSpec(
    name: "file", summary: "The records of a file.", details: "", parameters: [path], example: nil
  ) { .own(.reading(paths: [$0.arguments[path].path], options: ReadingOptions())) }
}

/// Reads JSON a file at a time.
private struct WholeFileSource: Source {
  var paths: [String]
  let options: ReadingOptions
  var records = Queue<(value: Value, input: String, line: Int)>()

  mutating func next(_ run: inout SourceContext) throws -> SourceAnswer {
    while records.isEmpty, !paths.isEmpty { try load(paths.removeFirst()) }
    guard let record = records.popFirst() else { return .finished }
    run.setOrigin(input: record.input, line: record.line)
    return .value(record.value)
  }

  private mutating func load(_ path: String) throws {
    let spreads = options.format ?? InputFormat(path: path) == .json
    let parser = JSONParser()
    try readFile(path == "-" ? "/dev/stdin" : path, limit: .max)?.withUnsafeBufferPointer { text in
      var (offset, line) = (0, 1)
      while let start = text[offset...].firstIndex(where: { !$0.isJSONSpace }) {
        let (value, end) = try parser.first(in: text.part(start...))
        line += text[offset..<start].count { $0 == .lineFeed }
        for value in (spreads ? value.array : nil) ?? [value] { records.append((value, path, line)) }
        offset = start + end
      }
    }
  }
}
