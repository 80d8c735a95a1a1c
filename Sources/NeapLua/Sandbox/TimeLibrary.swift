import CNeapJSON
import NeapCore

/// `neap.time`, with the formats and zones that it has been asked for.
struct TimeLibrary {
  private var formats: [String: StampFormat] = [:]
  private var zones: [String: Zone] = [:]

  /// The host's work is not under the sandbox's limits, so it must stay small.
  private static let longestText = 1024
  private static let mostKept = 64

  mutating func parse(_ text: nj_slice, format: String?, zone: String?) throws -> Value {
    try Self.checkLength(text.length)
    let (format, zone) = try resolve(format, zone)
    return Value(seconds: StreamTime(nanoseconds: try format.read(text.buffer, zone: zone, year: nil, near: nil)))
  }

  mutating func format(_ seconds: Value, format: String?, zone: String?) throws -> Value {
    let (format, zone) = try resolve(format, zone)
    return Value(format.text(for: try StreamTime(seconds: seconds).nanoseconds, zone: zone))
  }

  private mutating func resolve(_ format: String?, _ zone: String?) throws -> (StampFormat, Zone) {
    (
      try format.map { try Self.kept($0, in: &formats) { try StampFormat($0) } } ?? .iso8601,
      try zone.map { try Self.kept($0, in: &zones) { try Zone(named: $0) } } ?? .utc
    )
  }

  private static func kept<Thing>(_ name: String, in known: inout [String: Thing], make: (String) throws -> Thing)
    throws
    -> Thing
  {
    try checkLength(name.utf8.count)
    if let thing = known[name] { return thing }
    if known.count == mostKept { known.removeAll() }
    let thing = try make(name)
    known[name] = thing
    return thing
  }

  private static func checkLength(_ length: Int) throws {
    guard length > longestText else { return }
    throw StreamFailure(.badRecord, "a time, a format or a zone cannot be longer than \(longestText) bytes")
  }
}

extension Value {
  /// A time as scripts have it: an integer when the seconds are whole.
  init(seconds time: StreamTime) {
    let (whole, fraction) = time.nanoseconds.quotientAndRemainder(dividingBy: 1_000_000_000)
    // Up to 2^53 the division is of exact numbers, and beyond it the fraction's own error is too small to show.
    let isExact = time.nanoseconds.magnitude <= 1 << 53
    self = fraction == 0 ? Value(Int(whole)) : Value(isExact ? Double(time.nanoseconds) / 1e9 : time.seconds)
  }
}

extension StreamTime {
  init(seconds: Value) throws {
    guard let time = StreamTime(seconds) else {
      throw StreamFailure(.badRecord, "\(seconds) seconds is past the clock's range of 292 years")
    }
    self = time
  }
}
