import NeapCore
import NeapSystem

extension SourceRecipe {
  /// The records of these files, in order. The path `-` is standard input. Only regular files can restart.
  package static func reading(paths: [String], options: ReadingOptions, progress: ReadProgress? = nil) -> SourceRecipe {
    @Sendable func source(follows: Bool) -> any Source {
      var options = options
      options.follows = follows
      guard follows, paths.count > 1 else {
        return RecordSource(paths.map(Input.path), options: options, progress: progress)
      }
      return FollowedFilesSource(paths.map { RecordSource([.path($0)], options: options, progress: progress) })
    }
    let canRestart = paths.allSatisfy { $0 != "-" && FileStatus(path: $0)?.isRegular != false }
    var recipe = SourceRecipe(options.follows ? .followed : .recorded, canRestart: canRestart) {
      source(follows: options.follows)
    }
    recipe.check = {
      for path in paths where path != "-" {
        guard access(path, R_OK) == 0 else { throw SystemError("cannot read \(path)") }
        guard access(path + "/", F_OK) != 0 else { throw SystemError("cannot read \(path)", code: EISDIR) }
      }
    }
    recipe.makeFollowing = { source(follows: true) }
    return recipe
  }

  /// The records of bytes in memory, which are read `step` at a time.
  package static func reading(_ bytes: [UInt8], name: String, options: ReadingOptions, step: Int? = nil) -> SourceRecipe
  {
    SourceRecipe { RecordSource([.memory(name: name, bytes: bytes, step: step ?? blockSize)], options: options) }
  }
}
