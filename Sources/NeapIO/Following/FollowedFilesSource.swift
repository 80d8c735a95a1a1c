import NeapCore

/// Follows several files at once: each is read as far as it goes, and then the next has its turn.
struct FollowedFilesSource: Source {
  private let files: [RecordSource]
  private var turn = 0

  init(_ files: [RecordSource]) { self.files = files }

  mutating func next(_ run: inout SourceContext) throws -> SourceAnswer {
    var isAnyIdle = false
    for _ in files.indices {
      let answer = try files[turn].next(&run)
      switch answer {
      case .idle: isAnyIdle = true
      case .finished: break
      default: return answer
      }
      turn = (turn + 1) % files.count
    }
    return isAnyIdle ? .idle : .finished
  }

  func close() { for file in files { file.close() } }

  func saved() throws -> Snapshot { Snapshot(Value(try files.map { try $0.saved().value })) }

  func restore(_ saved: Snapshot) throws {
    guard let positions = saved.value.array, positions.count == files.count else {
      throw StreamFailure(.file, "it was not following \(files.count) files")
    }
    for (file, position) in zip(files, positions) { try file.restore(Snapshot(position)) }
  }
}
