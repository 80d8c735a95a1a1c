import CZlib
import Neap
import NeapSystem

/// A tar file, compressed or not, in the ustar, pax or GNU form. It is read into memory and never unpacked as it is.
struct TarArchive {
  private static let blockSize = 512

  private let path: String
  private var bytes: [UInt8] = []

  init(path: String) throws {
    self.path = path
    guard let file = gzopen(path, "rb") else { throw SystemError("cannot read \(path)") }
    var block = [UInt8](repeating: 0, count: 1 << 16)
    var count: Int32
    repeat {
      count = gzread(file, &block, 1 << 16)
      bytes += block.prefix(Int(max(count, 0)))
    } while count > 0 && bytes.count <= PackLocation.sizeLimit
    let closed = gzclose(file)
    guard count <= 0 else { throw refusal("unpacks to more than the limit of \(PackLocation.sizeLimit >> 20) MiB") }
    guard count == 0, closed == Z_OK else { throw damaged }
  }

  /// The regular files, by path.
  ///
  /// - Throws: If there is a link or a device, or a path that leads outside.
  func files() throws -> [String: [UInt8]] {
    var files: [String: [UInt8]] = [:]
    var rest = bytes[...]
    var longName: String?
    while rest.count < Self.blockSize || rest.prefix(Self.blockSize).contains(where: { $0 != 0 }) {
      guard let header = Header(Array(rest.prefix(Self.blockSize))), header.size <= rest.count - Self.blockSize else {
        throw damaged
      }
      let content = rest.dropFirst(Self.blockSize).prefix(header.size)
      rest = rest.dropFirst((2 * Self.blockSize - 1 + header.size) / Self.blockSize * Self.blockSize)
      switch header.type {
      case "L": longName = text(content)
      case "x": longName = Self.paxPath(in: content) ?? longName
      case "g", "K": break
      case "0", "\0", "5":
        let name = try checked(longName.take() ?? header.name)
        if header.type != "5" { files[name] = Array(content) }
      default: throw refusal("holds '\(longName ?? header.name)', which is a link or a device and not a plain file")
      }
      guard files.count <= PackLocation.fileLimit else {
        throw refusal("holds more than the limit of \(PackLocation.fileLimit) files")
      }
    }
    return files
  }

  private func checked(_ name: String) throws -> String {
    let parts = pathComponents(name)
    guard name.utf8.count <= 1024 else { throw refusal("holds a path longer than the limit of 1024 bytes") }
    guard name.utf8.first != UInt8(ascii: "/"), !parts.contains("..") else {
      throw refusal("holds '\(name)', which is outside the pack")
    }
    return parts.joined(separator: "/")
  }

  /// Each record is a line such as `16 path=a/b.lua`.
  private static func paxPath(in records: ArraySlice<UInt8>) -> String? {
    let settings = records.split(separator: 0x0A).map { $0.drop { $0 != 0x20 } }
    return settings.first { $0.starts(with: " path=".utf8) }.map { text($0.dropFirst(6)) }
  }

  private var damaged: DefinitionError { refusal("is not a whole .tar.gz archive") }
  private func refusal(_ reason: String) -> DefinitionError { DefinitionError("\(path) \(reason)") }

  private struct Header {
    let name: String
    let size: Int
    let type: Unicode.Scalar

    init?(_ block: [UInt8]) {
      func octal(_ range: Range<Int>) -> Int? {
        UInt(text(block[range]).filter { $0 != " " }, radix: 8).map { Int($0) }
      }
      guard block.count == blockSize, let size = octal(124..<136) else { return nil }
      // The checksum counts its own bytes as spaces.
      let sum = block.indices.reduce(0) { $0 + ((148..<156).contains($1) ? 0x20 : Int(block[$1])) }
      guard octal(148..<156) == sum else { return nil }
      let folder = text(block[257..<263]) == "ustar" ? text(block[345..<500]) : ""
      name = (folder.isEmpty ? "" : folder + "/") + text(block[..<100])
      (self.size, type) = (size, Unicode.Scalar(block[156]))
    }
  }
}

private func text(_ field: ArraySlice<UInt8>) -> String { String(decoding: field.prefix { $0 != 0 }, as: UTF8.self) }
