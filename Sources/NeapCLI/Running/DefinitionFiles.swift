import Neap
import NeapSystem

/// A definition on this machine, which has a new version whenever a file of its code changes.
final class DefinitionFiles: DefinitionSupply {
  let name: String
  let first: StreamDefinition
  private let load: (Resources) throws -> StreamDefinition
  /// Of the latest attempt to load, whether that worked or not.
  private var resources: Resources
  /// Each file as it was at the last look. A missing one has no status.
  private var seen: [String: FileStatus?] = [:]
  private var isEdited = false

  init(path: String, options: @escaping () throws -> LoadOptions) throws {
    load = { try StreamDefinition(path: path, options: options(), resources: $0) }
    (name, resources) = (path, Resources())
    first = try load(resources)
  }

  /// A definition that has no file of its own, though its scripts and packs may.
  init(_ definition: StreamDefinition) {
    (name, first, resources) = ("the definition", definition, definition.resources)
    let context = definition.context
    load = {
      let folder = Folder(path: context.folder.path, policy: context.options.policy, resources: $0)
      return try StreamDefinition(
        text: Array(definition.json.description.utf8), name: nil, folder: folder, options: context.options)
    }
  }

  /// Waits for one look at which nothing has changed, so that a file is not read while it is being saved.
  func newer() throws -> StreamDefinition? {
    guard !look(), isEdited else { return nil }
    (isEdited, resources) = (false, Resources())
    return try load(resources)
  }

  /// Whether any file has changed since the last look, or since it was read.
  private func look() -> Bool {
    var hasChanged = false
    for file in resources.files where file.use == .code && file.isOnDisk {
      let status = FileStatus(path: file.path)
      if let before = seen.updateValue(status, forKey: file.path) {
        hasChanged = hasChanged || before != status
      } else if let bytes = file.bytes, status?.isRegular == true {
        hasChanged = hasChanged || bytes != (try? readFile(file.path, limit: Limits.definitionBytes))
      }
    }
    isEdited = isEdited || hasChanged
    return hasChanged
  }
}
