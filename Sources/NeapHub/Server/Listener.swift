import NeapCommandLine
import NeapSystem

/// A socket that listens, for as long as the process lives.
struct Listener {
  let descriptor: Int32

  init(address: String, port: Int) throws {
    var hints = addrinfo()
    hints.ai_protocol = Int32(IPPROTO_TCP)
    var found: UnsafeMutablePointer<addrinfo>?
    let status = getaddrinfo(address, String(port), &hints, &found)
    guard status == 0, let place = found?.pointee else {
      let reason = String(cString: gai_strerror(status)).lowercased()
      throw UsageError("cannot listen on '\(address)': \(reason)", fix: "give --listen an address, such as 127.0.0.1")
    }
    defer { freeaddrinfo(found) }
    descriptor = socket(place.ai_family, place.ai_socktype, place.ai_protocol)
    var on: Int32 = 1
    guard descriptor >= 0, fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0,
      setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, socklen_t(MemoryLayout<Int32>.size)) == 0,
      bind(descriptor, place.ai_addr, place.ai_addrlen) == 0, listen(descriptor, SOMAXCONN) == 0
    else { throw SystemError("cannot listen on port \(port) of \(address)") }
  }

  var address: SocketAddress { SocketAddress { getsockname(descriptor, $0, $1) } }
}

/// One end of a connection, in numbers.
struct SocketAddress: CustomStringConvertible {
  let host: String
  let port: String

  init(peerOf socket: Int32) { self.init { getpeername(socket, $0, $1) } }

  fileprivate init(_ ask: (UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Int32) {
    var (storage, length) = (sockaddr_storage(), socklen_t(MemoryLayout<sockaddr_storage>.size))
    var (host, port) = ([CChar](repeating: 0, count: 64), [CChar](repeating: 0, count: 8))
    withUnsafeMutablePointer(to: &storage) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { address in
        guard ask(address, &length) == 0 else { return }
        getnameinfo(address, length, &host, 64, &port, 8, NI_NUMERICHOST | NI_NUMERICSERV)
      }
    }
    self.host = String(decoding: host.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
    self.port = String(decoding: port.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
  }

  var isLoopback: Bool { host.hasPrefix("127.") || host == "::1" }
  var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }
}
