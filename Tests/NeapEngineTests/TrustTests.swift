import Neap
import NeapSystem
import Testing

private func script(_ path: String) -> String { #"{"source": {"just": 1}, "operators": [{"lua": "\#(path)"}]}"# }
private func file(_ path: String) -> String { #"{"source": {"file": "\#(path)"}}"# }
private func include(_ path: String) -> String { #"{"stream": [], "operators": [{"append": "\#(path)"}]}"# }

/// A definition in `home`, and whether it may run by default and once `open` is readable. `open-not` never is.
@Test(arguments: [
  (script("same.lua"), true, true), (script("../home/same.lua"), true, true), (include("one.json"), true, true),
  (script("../open/same.lua"), false, true), (script("link/same.lua"), false, true),
  (include("../open/one.json"), false, true), (file("../open/one.jsonl"), false, true),
  (file("link/one.jsonl"), false, true), (file("one.jsonl"), false, false), (include("reads.json"), false, false),
  (file("../open-not/one.jsonl"), false, false), (file("../open/link/one.jsonl"), false, false),
  (file("../open/missing/../../open-not/one.jsonl"), false, false), (script("link/../open-not/same.lua"), false, false),
])
func aDefinitionReadsOnlyWhereItsHostAllows(json: String, byDefault: Bool, onceAllowed: Bool) throws {
  let root = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)
  defer { try? FileManager.default.removeItem(at: root) }
  let files = [
    "same.lua": "return function(value) return value end", "one.json": #"{"source": {"just": 1}}"#, "one.jsonl": "1",
    "reads.json": file("one.jsonl"),
  ]
  for (folder, linked) in [("home", "open"), ("open", "open-not"), ("open-not", "home")] {
    try FileManager.default.createDirectory(at: root.appending(path: folder), withIntermediateDirectories: true)
    for (name, text) in files { try Data(text.utf8).write(to: root.appending(path: "\(folder)/\(name)")) }
    try FileManager.default.createSymbolicLink(
      atPath: "\(root.path)/\(folder)/link", withDestinationPath: "../\(linked)")
  }
  var wider = Policy.default
  wider.readableFolders = [root.appending(path: "open")]
  for (policy, isAllowed) in [(Policy.default, byDefault), (wider, onceAllowed)] {
    do {
      let definition = try StreamDefinition(
        json: json, registry: .standard, policy: policy, baseURL: root.appending(path: "home"))
      let events = try Run(definition.plan(), options: RunOptions(clock: .virtual)).timeline()
      #expect(isAllowed && events == ["1@0", "finished@0 skipped 0"])
    } catch let error as DefinitionError {
      #expect(!isAllowed && error.description.contains("is not allowed"), "\(error)")
    }
  }
}
