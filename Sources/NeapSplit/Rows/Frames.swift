import NeapCore
import NeapSystem

/// What a task writes to standard output: a letter, four bytes of length, and a payload.
///
/// A task that takes rows reads the frames of blocks, without the partition's number, from standard input.
package enum Frame: Unicode.Scalar {
  /// Four bytes of a partition's number, and then rows in order. A block sorts by the first row's first three words.
  case block = "B"
  /// Whole lines of the job's output.
  case output = "O"
  /// One line of the rejects.
  case reject = "R"
  /// The text of the failure that ends the stream.
  case failure = "F"
  /// The JSON that a scan gives.
  case stamps = "S"

  /// Of the frames, the rows and the steps' flags.
  package static let version = 1

  func write(_ payload: [UInt8]) throws {
    var rest = ([UInt8(ascii: rawValue)] + Self.bytes(of: payload.count) + payload)[...]
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes(writeOut)
      guard count >= 0 || errno == EINTR else { throw SystemError("cannot write standard output") }
      rest = rest.dropFirst(max(count, 0))
    }
  }

  static func bytes(of number: Int) -> [UInt8] { withUnsafeBytes(of: UInt32(number).bigEndian, Array.init) }

  /// The rows of the next block on standard input, or nil at the end.
  static func readBlock() throws -> [UInt8]? {
    let header = try readIn(5)
    guard !header.isEmpty else { return nil }
    guard header.count == 5, header[0] == UInt8(ascii: block.rawValue) else { throw ByteReader.damage }
    let length = header.dropFirst().reduce(0) { $0 << 8 | Int($1) }
    let rows = try readIn(length)
    guard rows.count == length else { throw ByteReader.damage }
    return rows
  }
}

private func writeOut(_ bytes: UnsafeRawBufferPointer) -> Int { write(STDOUT_FILENO, bytes.baseAddress, bytes.count) }

/// Fewer bytes only at the end of the input.
private func readIn(_ wanted: Int) throws -> [UInt8] {
  try [UInt8](unsafeUninitializedCapacity: wanted) { buffer, filled in
    while filled < wanted {
      let count = read(STDIN_FILENO, buffer.baseAddress?.advanced(by: filled), wanted - filled)
      guard count != 0 else { return }
      guard count > 0 || errno == EINTR else { throw SystemError("cannot read standard input") }
      filled += max(count, 0)
    }
  }
}
