import NeapSystem

/// A file that is still being written. It ends only when it has been rotated, by renaming or by truncation.
final class FollowedStream: ByteStream {
  private static let tailSize = 256

  /// Whether it was cut short with no copy to go on in.
  private(set) var wasTruncated = false
  private var file: DescriptorStream
  private let path: String
  /// The last bytes that were read. A file that was truncated and has grown again no longer has them there.
  private var tail: [UInt8] = []
  private var isCopy = false

  /// - Parameters:
  ///   - file: What is, or was, at the path.
  ///   - path: Where the writer starts a new file.
  init(_ file: DescriptorStream, path: String) { (self.file, self.path) = (file, path) }

  /// The files that were written after this one and have been rotated too, oldest first.
  var successors: [DescriptorStream] { wasTruncated ? [] : Rotations(of: path).successors(of: file) }

  func read(into buffer: ByteBuffer) throws -> Arrival {
    // The question comes before the read, so that nothing written in between is missed.
    let isLast = isCopy || isReplaced
    let (offset, before) = (file.offset, buffer.count)
    let arrival = try file.read(into: buffer)
    guard holdsTail(file, at: offset) else {
      buffer.truncate(to: before)
      return try goOnInCopy(at: offset) ? read(into: buffer) : .end
    }
    tail = (tail + buffer.bytes[before...].suffix(Self.tailSize)).suffix(Self.tailSize)
    return arrival == .end && !isLast ? .waiting : arrival
  }

  func skip(_ count: Int) -> Bool {
    tail = []
    return file.skip(count)
  }

  /// The writer keeps to the old file until it has written to the new one.
  private var isReplaced: Bool {
    guard let new = FileStatus(path: path), new.inode != file.status?.inode else { return false }
    return new.size > 0
  }

  private func holdsTail(_ file: DescriptorStream, at offset: Int) -> Bool {
    file.bytes(before: offset, count: tail.count) == tail
  }

  /// Rotation by copying leaves in the copy what had not been read yet.
  private func goOnInCopy(at offset: Int) -> Bool {
    guard !isCopy, let copy = Rotations(of: path).newest, holdsTail(copy, at: offset), copy.skip(offset) else {
      wasTruncated = true
      return false
    }
    (file, isCopy) = (copy, true)
    return true
  }
}
