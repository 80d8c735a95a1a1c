import NeapCore
import NeapSystem

/// The files beside a log that it may have been rotated into.
package struct Rotations {
  private struct Sibling {
    let path: String
    let status: FileStatus
    /// Higher for an older one. Nil unless it is named as a rotation is.
    let rank: Int?
    let sharesStem: Bool

    var age: (Int, Int) { (0 &- status.modified, rank ?? 0) }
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
      return Sibling(
        path: path, status: status, rank: Self.rank(of: name, beside: log), sharesStem: name.hasPrefix(stem))
    }.sorted { $0.age < $1.age }
  }

  /// Whether a file at this path would be taken for a rotation of the log.
  package static func includes(_ path: String, of log: String) -> Bool {
    let folders = [path, log].map { Folder.parentPath(of: $0) }.map { realPath($0.isEmpty ? "." : $0) }
    return folders[0] == folders[1]
      && rank(of: pathComponents(path).last ?? "", beside: pathComponents(log).last ?? "") != nil
  }

  /// From a name such as `app.log.2.gz`, `app.log-20240131`, `app.2.log` or `app-2024-01-31.log`.
  private static func rank(of name: String, beside log: String) -> Int? {
    let name = name.hasSuffix(".gz") ? name.dropLast(3) : name[...]
    let split = name.hasPrefix(log) ? log.endIndex : log.lastIndex(of: ".") ?? log.endIndex
    let (start, end) = (log[..<split], log[split...])
    guard name.hasPrefix(start), name.hasSuffix(end) else { return nil }
    let mark = name.dropFirst(start.count).dropLast(end.count)
    guard let separator = mark.first, ".-_".contains(separator), mark.allSatisfy("0123456789.-_:T".contains),
      let number = Int(mark.filter(\.isNumber).prefix(18))
    else { return nil }
    if number >= 19_700_101 { return -number }
    // Beside worker.log, worker-2.log is the log of another worker.
    return end.isEmpty || separator == "." ? number : nil
  }

  private var named: [Sibling] { siblings.filter { $0.rank != nil } }

  var newest: DescriptorStream? { named.first { !$0.isCompressed }?.opened }

  /// When the newest was written, or 0.
  var lastTime: Int { named.first?.status.modified ?? 0 }

  func renamed(inode: Int?) -> DescriptorStream? { siblings.first { $0.status.inode == inode }?.opened }

  /// Those that may hold what was once in the log, the likeliest first. Only their content can tell.
  var candidates: some Sequence<DescriptorStream> {
    (named + siblings.filter { $0.sharesStem && $0.rank == nil }).lazy.compactMap(\.opened)
  }

  /// The oldest that was written after a time.
  func first(after time: Int) -> DescriptorStream? { named.last { $0.status.modified > time }?.opened }

  /// Those that were written after this one, oldest first. They are opened at once, as they may be renamed again.
  func successors(of file: DescriptorStream) -> [DescriptorStream] {
    guard let status = file.status else { return [] }
    let own = siblings.first { $0.status.inode == status.inode }
    // Logs are compressed from the oldest, and a compressed one may have a newer date than its content.
    let later = named.filter {
      $0.age < own?.age ?? (0 &- status.modified, 0) && (own?.isCompressed == true || !$0.isCompressed)
    }
    // Two short logs may be alike by chance, so one counts as a copy only if the other is gone.
    let read = own == nil || status.size > TextWindow.headSize ? Fingerprint(file, length: status.size) : nil
    return later.reversed().compactMap(\.opened).filter { Fingerprint($0, length: $0.status?.size ?? 0) != read }
  }
}
