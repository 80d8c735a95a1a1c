import NeapCore
import NeapSystem

/// What a batch knows of its file.
struct FileMark {
  /// The inputs before it, with nil for one that is not a regular file.
  let finished: [Fingerprint?]
  let inode: Int?
  let flags: [String: String]
  /// The input ends with this file, and a later run can go on in it.
  let endsInput: Bool
  var head: [UInt8] = []
  var layout: Layout?
  /// The batch's last record ends only because the file does, and would be another if that grew.
  var endsMidRecord = false
}

/// A place between two records, with enough about the text before it to know the file again.
struct ReadingPosition: Codable {
  private static let currentVersion = 1

  private var version = currentVersion
  private(set) var finished: [Fingerprint?] = []
  private(set) var inode: Int?
  private(set) var flags: [String: String] = [:]
  /// Nil if nothing has been read.
  private(set) var layout: Layout?
  /// For a log of which nothing has been read: when the newest of its earlier rotations was written.
  private(set) var lastRotation: Int?
  private(set) var line = 1
  private(set) var column = 0
  private(set) var isInside = false
  private(set) var isMidRecord = false
  /// In the text, as `TextWindow` counts.
  private var offset = 0
  /// Of the file's first bytes, and of the last before the offset.
  private var head = Checksum(Bytes(start: nil, count: 0))
  private var tail = Checksum(Bytes(start: nil, count: 0))

  init?(_ cursor: Cursor, in batch: Batch, firstLine: Int) {
    guard let file = batch.file else { return nil }
    (finished, inode, flags, layout) = (file.finished, file.inode, file.flags, file.layout)
    (line, column, isInside) = (firstLine + cursor.line, cursor.column, cursor.isInside)
    isMidRecord = file.endsMidRecord && cursor.offset == batch.text.count
    offset = batch.offset + cursor.offset
    head = file.head.prefix(offset).withUnsafeBufferPointer(Checksum.init)
    tail = Checksum(batch.text.bytes.part(max(cursor.offset - TextWindow.headSize, 0)..<cursor.offset))
  }

  /// Before the first record of a followed file, which may be rotated before it has been read at all.
  init(startOfLog path: String) {
    (inode, lastRotation) = (FileStatus(path: path)?.inode, Rotations(of: path).lastTime)
  }

  init(saved: Value) throws {
    guard saved.kind != .array else { throw StreamFailure(.file, "it was following several files") }
    guard saved["version"]?.int == Self.currentVersion,
      let position = try? JSONDecoder().decode(Self.self, from: Data(saved.description.utf8)), position.isPlausible
    else { throw StreamFailure(.file, "the input's saved position is damaged, or from another version of Neap") }
    self = position
  }

  func saved() throws -> Value {
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    return try Value(json: String(decoding: encoder.encode(self), as: UTF8.self))
  }

  private var isPlausible: Bool {
    if case .csv(let dialect) = layout, !(0...dialect.columns.count).contains(dialect.namedCount) { return false }
    let counts = [line, column, offset, tail.length, head.length]
    return counts.allSatisfy { (0..<1 << 60).contains($0) } && max(tail.length, head.length) <= offset
  }

  /// Moves a new window here, and says whether its text is the one that this position is in.
  func isReached(by window: TextWindow) throws -> Bool {
    func holds(_ checksum: Checksum) throws -> Bool {
      try window.hold(checksum.length) && Checksum(window.bytes.part(..<checksum.length)) == checksum
    }
    return try holds(head) && window.advance(to: offset - tail.length) && holds(tail) && window.advance(to: offset)
  }
}
