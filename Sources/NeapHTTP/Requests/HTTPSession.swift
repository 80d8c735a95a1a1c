internal import CNeapCurl
import NeapCore
import NeapSystem

/// Makes requests one at a time, blocking its caller, and follows no redirect. Any thread may cancel it.
final class HTTPSession: @unchecked Sendable {
  private let handle: OpaquePointer

  init() throws(StreamFailure) {
    if let failure = nc_load() { throw StreamFailure(.transport, String(cString: failure)) }
    guard let handle = nc_open() else { throw StreamFailure(.transport, "libcurl could not be started") }
    self.handle = handle
  }

  deinit { nc_close(handle) }

  /// Ends the request under way, and fails all later ones.
  func cancel() { nc_cancel(handle) }

  /// - Throws: A failure of the kind `transport`, if no whole answer came.
  func send(
    _ method: String = "GET", to address: HTTPAddress, headers: [HTTPHeader], body: Value? = nil, timeout: StreamTime
  ) throws(StreamFailure) -> HTTPResponse {
    let usual = [("Accept", "application/json"), ("User-Agent", "neap/\(neapVersion)")]
      .filter { name, _ in !headers.contains { $0.name.lowercased() == name.lowercased() } }
    let lines = usual.map { "\($0): \($1)\n" } + headers.map(\.line)
    let texts = [method, address.text, lines.joined(), body?.description, environment("SSL_CERT_FILE")]
      .map { $0.flatMap { strdup($0) } }
    defer { for text in texts { free(text) } }

    let reception = Reception()
    var request = nc_request(
      method: texts[0], url: texts[1], headers: texts[2], body: texts[3], authorities: texts[4],
      timeout_ms: Int(min(max(timeout.nanoseconds / 1_000_000, 1), Int64(Int32.max))),
      receive: { context, isHeader, bytes, length in
        let piece = UnsafeRawBufferPointer(start: bytes, count: length)
        return context.map { Unmanaged<Reception>.fromOpaque($0).takeUnretainedValue().add(piece, isHeader) } ?? false
      }, context: Unmanaged.passUnretained(reception).toOpaque())
    let outcome = nc_perform(handle, &request)

    guard !reception.isOverLimit else {
      throw StreamFailure(.transport, "the answer is larger than the limit of \(Limits.recordBytes >> 20) MiB")
    }
    if let failure = outcome.failure { throw StreamFailure(.transport, String(cString: failure)) }
    reception.response.status = outcome.status
    reception.response.redirect = outcome.redirect.map { String(cString: $0) }
    return reception.response
  }
}

/// An answer on its way in.
private final class Reception {
  var response = HTTPResponse()
  private var length = 0

  var isOverLimit: Bool { length > Limits.recordBytes }

  func add(_ piece: UnsafeRawBufferPointer, _ isHeader: Bool) -> Bool {
    length += piece.count
    guard !isOverLimit else { return false }
    if !isHeader {
      response.body += piece
    } else if piece.lazy.map({ $0 | 0x20 }).starts(with: "etag:".utf8) {
      response.etag = String(decoding: piece.dropFirst(5).filter { !$0.isJSONSpace }, as: UTF8.self)
    }
    return true
  }
}
