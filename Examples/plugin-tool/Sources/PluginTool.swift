import Foundation
import Neap

/// Sends the lines of standard input through a user's definition, with the packs in the Plugins folder beside it.
@main struct PluginTool {
  static func main() async {
    do {
      guard CommandLine.arguments.count == 2 else { throw StreamFailure("usage: plugin-tool DEFINITION < LINES") }
      try await run(URL(filePath: CommandLine.arguments[1]))
    } catch {
      report(error)
      exit(1)
    }
  }

  static func run(_ file: URL) async throws {
    var registry = Registry.standard
    registry.register(Clamp.spec)
    registry.loadPacks(in: file.deletingLastPathComponent().appending(path: "Plugins")).forEach(report)

    let definition = try StreamDefinition(contentsOf: file, registry: registry)
    let lines = AsyncStream { readLine() }
    for try await value in definition.values(from: lines).onSkip(report).onLog(report) { print(value) }
  }

  @Sendable static func report(_ news: some Any) { FileHandle.standardError.write(Data("\(news)\n".utf8)) }
}
