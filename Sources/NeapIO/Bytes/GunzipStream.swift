internal import CZlib
import NeapCore

/// The content of every member of a gzip file.
final class GunzipStream: ByteStream {
  static let magic: [UInt8] = [0x1F, 0x8B]

  private let base: any ByteStream
  private let name: String
  private let input: ByteBuffer
  private var used = 0
  private let zlib = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
  private var isInMember = false
  private var fault: String?

  /// - Parameter start: What has been read from `base` already.
  init(_ base: any ByteStream, start: Bytes, name: String) {
    (self.base, self.name, input) = (base, name, ByteBuffer(copying: start))
    zlib.initialize(to: z_stream())
    let gzipOnly = MAX_WBITS + 16
    if inflateInit2_(zlib, gzipOnly, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size)) != Z_OK {
      fault = "zlib cannot start"
    }
  }

  deinit {
    inflateEnd(zlib)
    zlib.deallocate()
  }

  func read(into buffer: ByteBuffer) throws -> Arrival {
    let before = buffer.count
    while fault == nil {
      // Tape archivers pad a file with zeros.
      while !isInMember, used < input.count, input.bytes[used] == 0 { used += 1 }
      if isInMember || used < input.count { buffer.append(upTo: blockSize, inflate(into:)) }
      if buffer.count > before { return .bytes }
      guard used == input.count, fault == nil else { continue }
      input.truncate()
      used = 0
      let arrival = try base.read(into: input)
      if arrival == .end && isInMember { fault = "the gzip file is cut short" }
      if arrival != .bytes && fault == nil { return arrival }
    }
    throw StreamFailure(.file, "cannot read \(name): \(fault ?? "")")
  }

  private func inflate(into room: UnsafeMutableBufferPointer<UInt8>) -> Int {
    let rest = input.bytes.part(used...)
    (zlib.pointee.next_in, zlib.pointee.avail_in) = (UnsafeMutablePointer(mutating: rest.baseAddress), uInt(rest.count))
    (zlib.pointee.next_out, zlib.pointee.avail_out) = (room.baseAddress, uInt(room.count))
    let status = CZlib.inflate(zlib, Z_NO_FLUSH)
    used = input.count - Int(zlib.pointee.avail_in)
    isInMember = status != Z_STREAM_END
    if status == Z_STREAM_END {
      inflateReset(zlib)
    } else if status != Z_OK && status != Z_BUF_ERROR {
      fault = "the gzip file is damaged (\(zlib.pointee.msg.map { String(cString: $0) } ?? "error \(status)"))"
    }
    return room.count - Int(zlib.pointee.avail_out)
  }
}
