import NeapCore
import NeapSystem

/// An open file or pipe, which is closed when this is freed.
final class DescriptorStream: ByteStream, @unchecked Sendable {
  let name: String
  let descriptor: Int32
  let isRegular: Bool
  var progress: ReadProgress?
  private let isOwned: Bool
  private var isFlowing = false

  /// The path `-` is standard input.
  init(path: String) throws(SystemError) {
    isOwned = path != "-"
    name = isOwned ? path : "stdin"
    // Without O_NONBLOCK, opening a named pipe waits for its writer.
    descriptor = isOwned ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : STDIN_FILENO
    guard descriptor >= 0, let status = FileStatus(descriptor: descriptor) else {
      throw SystemError("cannot read \(name)")
    }
    isRegular = status.isRegular
  }

  deinit { if isOwned { close(descriptor) } }

  var status: FileStatus? { FileStatus(descriptor: descriptor) }

  var offset: Int { Int(lseek(descriptor, 0, SEEK_CUR)) }

  func read(into buffer: ByteBuffer) throws -> Arrival {
    guard isRegular || isReadable else {
      isFlowing = false
      return .waiting
    }
    var count = 0
    buffer.append(upTo: blockSize) { room in
      repeat { count = readSome(descriptor, into: room) } while count < 0 && errno == EINTR
      return max(count, 0)
    }
    guard count >= 0 || errno == EAGAIN else { throw SystemError("cannot read \(name)") }
    progress?.add(max(count, 0))
    isFlowing = count >= blockSize / 4
    return count > 0 ? .bytes : count == 0 ? .end : .waiting
  }

  func skip(_ count: Int) -> Bool {
    guard isRegular, lseek(descriptor, off_t(count), SEEK_CUR) >= 0 else { return false }
    progress?.add(count)
    return true
  }

  /// The bytes that end at an offset, or fewer if the file is shorter. The position stays.
  func bytes(before offset: Int, count: Int) -> [UInt8] {
    [UInt8](unsafeUninitializedCapacity: count) { bytes, length in
      length = max(pread(descriptor, bytes.baseAddress, count, off_t(offset - count)), 0)
    }
  }

  /// Standard input is shared with other processes, so it is asked and never made non-blocking. A pipe that is in full
  /// flow gets a millisecond, which costs less than going to sleep.
  private var isReadable: Bool {
    var wanted = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
    return poll(&wanted, 1, isFlowing ? 1 : 0) > 0
  }
}

private func readSome(_ descriptor: Int32, into room: UnsafeMutableBufferPointer<UInt8>) -> Int {
  read(descriptor, room.baseAddress, room.count)
}
