import NeapCore

struct Response: Sendable {
  /// Bytes that stay where they are, so that any number of connections can send them without a copy.
  final class Body: @unchecked Sendable {
    let bytes: UnsafeMutableRawBufferPointer

    init(_ content: some Collection<UInt8>) {
      bytes = .allocate(byteCount: content.count, alignment: 1)
      bytes.copyBytes(from: content)
    }

    deinit { bytes.deallocate() }
  }

  let status: Int
  let body: Body
  /// A page may load only what the hub itself serves, and runs no script or style that is written inside it.
  var headers = [
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
      + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
  ]

  init(_ status: Int = 200, _ body: Body = Body([]), type: String? = nil, etag: String? = nil) {
    (self.status, self.body) = (status, body)
    headers["Content-Type"] = type
    headers["ETag"] = etag
  }

  init(_ status: Int = 200, json: Value, etag: String? = nil) {
    self.init(status, json.withJSON { Body($0) }, type: "application/json", etag: etag)
  }
}
