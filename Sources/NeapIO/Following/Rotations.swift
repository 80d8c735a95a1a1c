import NeapCore
import NeapSystem

/// The files beside a log that it may have been rotated into.
struct Rotations {
  private struct Sibling {
    let path: String
    let status: FileStatus
    /// The number after the log's name, as in `app.log.2.gz` or `app.log-20240131`.
    let number: Int?
    let sharesStem: Bool

    var age: (Int, Int) { (0 &- status.modified, number ?? 0) }
    var isCompressed: Bool { path.hasSuffix(".gz") }
    var opened: DescriptorStream? { try? DescriptorStream(path: path) }
  }

  /// Newest first. Links are left out, as they may lead where reading is not allowed.
  private let siblings: [Sibling]

  init(of path: String) {
    let (folder, log) = (Folder.parentPath(of: path), pathComponents(path).last ?? "")
    let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.isEmpty ? "." : folder)) ?? []
    let stem = log.prefix { $0 != "." }
    siblings = names.filter { $0 != log }.compactMap { name -> Sibling? in
      let path = folder.isEmpty ? name : "\(folder)/\(name)"
      guard let status = FileStatus(path: path, followsLinks: false), status.isRegular else { return nil }
      let isNumbered = [".", "-", "_"].contains { name.hasPrefix(log + $0) }
      let number = isNumbered ? Int(name.dropFirst(log.count + 1).prefix(while: \.isNumber)) : nil
      return Sibling(path: path, status: status, number: number, sharesStem: name.hasPrefix(stem))
    }.sorted { $0.age < $1.age }
  }

  var newest: DescriptorStream? { siblings.first { $0.number != nil && !$0.isCompressed }?.opened }

  /// Those that may hold what was once in the log, the likeliest first. Only their content can tell.
  func candidates(inode: Int?) -> some Sequence<DescriptorStream> {
    let renamed = siblings.filter { $0.status.inode == inode }
    return (renamed + siblings.filter { $0.sharesStem && $0.status.inode != inode }).lazy.compactMap(\.opened)
  }

  /// Those that were written after this one, oldest first. They are opened at once, as they may be renamed again.
  func successors(of file: DescriptorStream) -> [DescriptorStream] {
    guard let status = file.status else { return [] }
    let own = siblings.first { $0.status.inode == status.inode }
    // Logs are compressed from the oldest, and a compressed one may have a newer date than its content.
    let later = siblings.filter {
      $0.number != nil && $0.age < own?.age ?? (0 &- status.modified, 0)
        && (own?.isCompressed == true || !$0.isCompressed)
    }
    return later.reversed().compactMap(\.opened)
  }
}
