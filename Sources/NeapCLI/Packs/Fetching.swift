import Neap
import NeapCommandLine
import NeapSystem

/// Brings the one pack in a folder, an archive or a git repository into memory, so that what is checked is what is
/// installed.
func fetchPack(from source: String) throws -> PackLocation {
  let local = PackLocation(source)
  if local.isFile {
    return try onlyPack(in: PackLocation(holding: TarArchive(path: source).files(), like: source), source)
  }
  let exists = access(source, F_OK) == 0
  let isBareRepository = local.appending("HEAD").isFile && !local.isPack
  if exists && !isBareRepository { return try onlyPack(in: local, source) }
  guard exists || source.contains(":") || source.contains("#") else {
    throw UsageError("there is no file or folder '\(source)'")
  }
  guard !source.hasSuffix(".tar.gz"), !source.hasSuffix(".tgz") else {
    throw UsageError("an archive must be a local file", fix: "download it, and add the file")
  }
  let staged = try StagedFolder(beside: PackStore.path(of: "clone"))
  defer { withExtendedLifetime(staged) {} }
  try clone(source, to: staged.path + "/clone")
  return try onlyPack(in: PackLocation(staged.path + "/clone"), source)
}

private func onlyPack(in location: PackLocation, _ source: String) throws -> PackLocation {
  let packs = location.packs
  guard let pack = packs.first else {
    throw UsageError("\(source) holds no pack", fix: "a pack has a pack.json at its top")
  }
  guard packs.count == 1 else {
    let names = packs.map(\.name).joined(separator: ", ")
    throw UsageError("\(source) holds several packs: \(names)", fix: "add the folder of each")
  }
  guard location.memory != nil || realPath(pack.location.path).hasPrefix(realPath(location.path)) else {
    throw UsageError("the pack in \(source) is a link to another place", fix: "add the folder that it leads to")
  }
  return PackLocation(holding: try pack.location.files(), like: pack.name)
}

private func clone(_ source: String, to folder: String) throws {
  let parts = source.split(separator: "#", maxSplits: 1).map(String.init)
  let branch = parts.dropFirst().map { "--branch=\($0)" }
  // Links become plain files, and no transport may run a command that the URL names.
  let settings = ["core.symlinks=false", "protocol.ext.allow=never", "advice.detachedHead=false"].flatMap {
    ["-c", $0]
  }
  let words = ["git"] + settings + ["clone", "--quiet", "--depth=1"] + branch + ["--", parts.first ?? "", folder]

  let variables = ProcessInfo.processInfo.environment.map { "\($0.key)=\($0.value)" }
  let (arguments, environment) = (words.map { strdup($0) }, variables.map { strdup($0) })
  defer { for text in arguments + environment { free(text) } }
  var (child, status) = (pid_t(), Int32())
  let code = posix_spawnp(&child, "git", nil, nil, arguments + [nil], environment + [nil])
  guard code == 0 else { throw SystemError("cannot run git", code: code) }
  while waitpid(child, &status, 0) < 0 && errno == EINTR {}
  guard status == 0 else { throw StreamFailure("git could not clone \(source)") }
}

extension PackLocation {
  /// These files, in a folder that messages call by the last name in `path`.
  fileprivate init(holding files: [String: [UInt8]], like path: String) {
    let name = pathComponents(path).last ?? "pack"
    self.init(name, memory: Dictionary(files.map { ("\(name)/\($0.key)", $0.value) }) { first, _ in first })
  }
}
