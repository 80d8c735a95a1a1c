import CMicrohttpd

/// A connection, as libmicrohttpd lends it to a callback.
struct Peer {
  let handle: OpaquePointer?

  var socket: Int32 { neap_socket(handle) }

  func request(method: String, path: String) -> Request {
    let headers = values(neap_headers()).map { ($0.lowercased(), $1) }
    return Request(
      method: method, path: path, address: SocketAddress(peerOf: socket).host, socket: socket,
      headers: Dictionary(headers) { "\($0), \($1)" }, query: Dictionary(values(neap_query())) { $1 })
  }

  private func values(_ kind: MHD_ValueKind) -> [(String, String)] {
    var pairs: [(String, String)] = []
    let add: MHD_KeyValueIterator = { pairs, _, key, value in
      let pair = (key.map { String(cString: $0) } ?? "", value.map { String(cString: $0) } ?? "")
      pairs?.assumingMemoryBound(to: [(String, String)].self).pointee.append(pair)
      return neap_result(true)
    }
    _ = withUnsafeMutablePointer(to: &pairs) { MHD_get_connection_values(handle, kind, add, $0) }
    return pairs
  }

  /// Leaves the connection alone, at no cost, until `resume`.
  func suspend() { MHD_suspend_connection(handle) }

  /// The one call that another thread may make.
  func resume() { MHD_resume_connection(handle) }

  /// False if the connection has to be closed instead.
  func send(_ response: Response) -> Bool {
    let (bytes, owner) = (response.body.bytes, Unmanaged.passRetained(response.body))
    let release: MHD_ContentReaderFreeCallback = {
      if let owner = $0 { Unmanaged<Response.Body>.fromOpaque(owner).release() }
    }
    guard
      let made = MHD_create_response_from_buffer_with_free_callback_cls(
        bytes.count, bytes.baseAddress, release, owner.toOpaque())
    else {
      owner.release()
      return false
    }
    defer { MHD_destroy_response(made) }
    for (name, value) in response.headers { MHD_add_response_header(made, name, value) }
    return MHD_queue_response(handle, UInt32(response.status), made) == neap_result(true)
  }
}
