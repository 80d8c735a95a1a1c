import Foundation
import Neap
import NeapHTTP
import NeapPacks

/// A real hub on loopback, from the folder that the tests were built in.
final class TestHub {
  let folder = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)
  let token: String
  let origin: String
  private let process = Process()

  var url: URL { URL(string: origin + "/v1/definitions/tides")! }

  init() throws {
    let output = Pipe()
    process.executableURL = URL(filePath: CommandLine.arguments[0]).deletingLastPathComponent().appending(
      path: "neap-hub")
    (process.arguments, process.standardOutput) = (["--data", folder.path, "--port", "0"], output)
    try process.run()
    var greeting = ""
    while greeting.count(where: \.isNewline) < 2, case let more = output.fileHandleForReading.availableData,
      !more.isEmpty
    {
      greeting += String(decoding: more, as: UTF8.self)
    }
    let lastWords = greeting.split(separator: "\n").compactMap { $0.split(separator: " ").last.map(String.init) }
    (token, origin) = (lastWords.first ?? "", lastWords.last ?? "")
  }

  deinit {
    stop()
    try? FileManager.default.removeItem(at: folder)
  }

  func stop() {
    guard process.isRunning else { return }
    kill(process.processIdentifier, SIGKILL)
    while process.isRunning { usleep(1000) }
  }

  func push(_ definition: String) throws {
    let bundle = try DefinitionBundle(files: [DefinitionBundle.defaultPath: Array(definition.utf8)])
    _ = try HubLink(url: url.absoluteString, token: token).save(bundle, message: "", replacing: nil)
  }
}
