import NeapCore

/// Finds the files that a script requires: beside it, and then from the top of its pack.
struct Modules: Sendable {
  private let folders: [Folder]

  /// - Parameter folder: The script's, already confined.
  init(in folder: Folder) {
    let root = folder.confinedRoot
    folders = root.path == folder.path ? [folder] : [folder, root]
  }

  func source(of name: String) throws -> LuaSource {
    let parts = name.split(omittingEmptySubsequences: false) { $0 == "." || $0 == "/" }
    guard name.utf8.count <= 255, !parts.contains(where: \.isEmpty) else {
      let rule = "'lib.util' names lib/util.lua, in the script's own folder or pack"
      throw StreamFailure(.file, "\(Value(name).excerpt) names no module: \(rule)")
    }
    let path = parts.joined(separator: "/") + ".lua"
    for folder in folders {
      let file = try folder.file(path, for: .code)
      if file.exists { return try LuaSource(file.read(), named: path) }
    }
    throw StreamFailure(.file, "no module is named '\(name)': the script's folder has no \(path)")
  }

  /// A script and all that it may come to require by name. Reading them at load makes them part of the definition
  /// for whatever watches, locks or ships it. One that cannot be read is an error only if it is required.
  func sources(reachedFrom script: LuaSource) -> [LuaSource] {
    var (sources, seen, next) = ([script], Set<String>(), 0)
    while next < sources.count {
      sources += sources[next].modules.filter { seen.insert($0).inserted }.compactMap { try? source(of: $0) }
      next += 1
    }
    if sources.contains(where: \.computesModuleNames), let root = folders.last {
      root.resources.note(moduleFolder: root.path)
    }
    return sources
  }
}
