/// The absolute path with every link followed. A tail that does not exist yet is kept as written, `..` applied.
package func realPath(_ path: String) -> String {
  var known = path.utf8.first == UInt8(ascii: "/") ? "" : existingPath(".") ?? ""
  for part in pathComponents(path) {
    if part == ".." {
      known = "/" + pathComponents(known).dropLast().joined(separator: "/")
    } else {
      let next = (known == "/" ? "" : known) + "/" + part
      known = existingPath(next) ?? next
    }
  }
  return known.isEmpty ? "/" : known
}

/// The names in a path, without empty ones and `.`.
package func pathComponents(_ path: String) -> [String] {
  path.utf8.split(separator: UInt8(ascii: "/")).map { String(decoding: $0, as: UTF8.self) }.filter { $0 != "." }
}

private func existingPath(_ path: String) -> String? {
  guard let resolved = realpath(path, nil) else { return nil }
  defer { free(resolved) }
  return String(cString: resolved)
}

/// A file's bytes, or nil if there are more than `limit`.
package func readFile(_ path: String, limit: Int) throws(SystemError) -> [UInt8]? {
  let descriptor = open(path, O_RDONLY | O_CLOEXEC)
  guard descriptor >= 0 else { throw SystemError("cannot read \(path)") }
  defer { close(descriptor) }
  var bytes: [UInt8] = []
  var block = [UInt8](repeating: 0, count: 16_384)
  while bytes.count <= limit {
    let count = read(descriptor, &block, block.count)
    if count == 0 { return bytes }
    if count > 0 {
      bytes += block[..<count]
    } else if errno != EINTR {
      throw SystemError("cannot read \(path)")
    }
  }
  return nil
}
