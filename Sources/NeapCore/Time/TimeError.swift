/// A stamp, a format or a zone that cannot be used.
package struct TimeError: Error, CustomStringConvertible {
  package var description: String
  /// Whether the stamp is well formed, but further from 1970 than 64 bits of nanoseconds reach.
  package var isOutOfRange: Bool

  init(_ description: String, isOutOfRange: Bool = false) {
    self.description = description
    self.isOutOfRange = isOutOfRange
  }

  /// The start of a user's text in quotes, on one line and without control characters.
  static func quote(_ bytes: some Collection<UInt8>) -> String {
    let shown = bytes.prefix(60).map { $0 < 0x20 || $0 == 0x7F ? UInt8(ascii: "?") : $0 }
    return "'\(String(decoding: shown, as: UTF8.self))\(bytes.count > shown.count ? "…" : "")'"
  }
}
