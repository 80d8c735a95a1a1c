internal import CZlib
import NeapCore
import NeapSystem

/// What a batch knows of its file.
struct FileMark {
  /// Among the inputs.
  let index: Int
  let inode: Int?
  let head: [UInt8]
  let layout: Layout
}

/// A place between two records, with enough about the text before it to know the file again.
struct ReadingPosition: Codable {
  private struct Checksum: Codable, Equatable {
    let length: Int
    let crc: UInt32

    init(_ bytes: Bytes) { (length, crc) = (bytes.count, UInt32(crc32(0, bytes.baseAddress, uInt(bytes.count)))) }
  }

  private static let currentVersion = 1

  private let version: Int
  let index: Int
  let inode: Int?
  let layout: Layout
  let line: Int
  let column: Int
  let isInside: Bool
  /// In the text, as `TextWindow` counts.
  private let offset: Int
  /// Of the file's first bytes, and of the last before the offset.
  private let head: Checksum
  private let tail: Checksum

  init?(_ cursor: Cursor, in batch: Batch, firstLine: Int) {
    guard let file = batch.file else { return nil }
    (version, index, inode, layout) = (Self.currentVersion, file.index, file.inode, file.layout)
    (line, column, isInside) = (firstLine + cursor.line, cursor.column, cursor.isInside)
    offset = batch.offset + cursor.offset
    head = file.head.prefix(offset).withUnsafeBufferPointer(Checksum.init)
    tail = Checksum(batch.text.bytes.part(max(cursor.offset - TextWindow.headSize, 0)..<cursor.offset))
  }

  init(saved: Value) throws {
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
    let counts = [index, line, column, offset, tail.length, head.length]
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
