import CMicrohttpd
import NeapCore
import NeapSystem

/// Serves HTTP for as long as the process lives. All but `start` runs on libmicrohttpd's one thread.
final class Server {
  /// One request that has been admitted.
  private struct Exchange {
    let route: Route
    let length: Int
    /// Nil once the route has it.
    var request: Request?
    let reply = Reply()
  }

  private let gate: Gate
  private let connections: Connections
  private var exchanges: [OpaquePointer?: Exchange] = [:]
  /// For the bodies of all the requests under way. Small ones, such as clients' reports, always fit.
  private var room = 64 << 20

  init(gate: Gate, connections: Connections) { (self.gate, self.connections) = (gate, connections) }

  /// - Parameter tls: A certificate chain and its key, as PEM.
  func start(on listener: Listener, tls: (certificate: String, key: String)?) throws {
    // Connections that have been dropped to make room take a moment to close.
    let daemon = neap_serve(
      listener.descriptor, UInt32(connections.limit + 64), tls.flatMap { strdup($0.certificate) },
      tls.flatMap { strdup($0.key) }, Unmanaged.passRetained(self).toOpaque(),
      { context, handle, _, event in
        guard let connections = server(context)?.connections else { return }
        let socket = Peer(handle: handle).socket
        if neap_is_start(event) { connections.opened(socket) } else { connections.closed(socket) }
      },
      { context, handle, path, method, _, bytes, count, mark in
        // Only a request that is marked has its completion reported.
        mark?.pointee = context
        guard let server = server(context), let path, let method, let count else { return neap_result(false) }
        let piece = UnsafeRawBufferPointer(start: bytes, count: count.pointee)
        count.pointee = 0
        return neap_result(server.advance(Peer(handle: handle), method: method, path: path, piece: piece))
      },
      { context, handle, _, _ in server(context)?.completed(Peer(handle: handle)) })
    guard daemon == nil else { return }
    throw StreamFailure(
      tls == nil ? "the server could not start" : "the certificate and its key must be PEM files that belong together")
  }

  /// Called with the headers, with each piece of the body, at its end, and after a resume.
  private func advance(
    _ peer: Peer, method: UnsafePointer<CChar>, path: UnsafePointer<CChar>, piece: UnsafeRawBufferPointer
  ) -> Bool {
    guard let (route, reply) = exchanges[peer.handle].map({ ($0.route, $0.reply) }) else {
      return admit(peer.request(method: String(cString: method), path: String(cString: path)), from: peer)
    }
    guard piece.isEmpty else {
      exchanges[peer.handle]?.request?.body += piece
      return true
    }
    if let request = exchanges[peer.handle]?.request.take() {
      connections.expect(bytes: nil, on: peer.socket)
      do { try route.start(request, reply) } catch { reply.send(Response(error)) }
    }
    return reply.response(orElse: peer.suspend, resume: peer.resume).map { send($0, to: peer) } ?? true
  }

  /// A refusal goes out before any of the body is read, and the connection is then closed.
  private func admit(_ request: consuming Request, from peer: Peer) -> Bool {
    do {
      let (route, length) = try gate.admit(&request)
      guard length <= max(room, 16 << 10) else { throw Refusal.busy("too many large requests are under way") }
      room -= length
      if request.access != nil { connections.showedToken(peer.socket) }
      connections.expect(bytes: length, on: peer.socket)
      exchanges[peer.handle] = Exchange(route: route, length: length, request: request)
      return true
    } catch {
      return send(Response(error), to: peer)
    }
  }

  private func send(_ response: Response, to peer: Peer) -> Bool {
    connections.expect(bytes: response.body.bytes.count, on: peer.socket)
    return peer.send(response)
  }

  private func completed(_ peer: Peer) {
    room += exchanges.removeValue(forKey: peer.handle)?.length ?? 0
    connections.expect(bytes: 0, on: peer.socket)
  }
}

private func server(_ context: UnsafeMutableRawPointer?) -> Server? {
  context.map { Unmanaged<Server>.fromOpaque($0).takeUnretainedValue() }
}
