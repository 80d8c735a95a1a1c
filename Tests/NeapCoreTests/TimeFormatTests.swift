import Testing

@testable import NeapCore

extension StampFormat {
  func read(_ text: String, zone: Zone = .utc, year: Int? = nil, near: Int64? = nil) throws -> Int64 {
    try Array(text.utf8).withUnsafeBufferPointer { try read($0, zone: zone, year: year, near: near) }
  }

  /// Reads stamps as a run does, and gives them in UTC.
  func readLog(_ stamps: [String], zone: Zone = .utc, year: Int? = nil) throws -> [String] {
    var newest: Int64?
    return try stamps.map { stamp in
      let instant = try read(stamp, zone: zone, year: year, near: newest)
      newest = max(newest ?? instant, instant)
      return StampFormat.iso8601.text(for: instant, zone: .utc)
    }
  }
}

struct TimeFormatTests {
  static let readable: [(String?, String, String)] = [
    (nil, "2025-07-15T14:00:01.123456789123+02:00", "2025-07-15T12:00:01.123456789Z"),
    (nil, "2025-07-15 12:00:02,5", "2025-07-15T12:00:02.500Z"),
    (nil, "2025-07-15 12:00 -0130", "2025-07-15T13:30:00Z"),
    (nil, "20250715T120000Z", "2025-07-15T12:00:00Z"),
    (nil, "2024-02-29", "2024-02-29T00:00:00Z"),
    (nil, "2024-12-31T24:00:00 UTC", "2025-01-01T00:00:00Z"),
    (nil, "2016-12-31T23:59:60.5Z", "2016-12-31T23:59:59.999999999Z"),
    (nil, "1969-12-31T23:59:59.25Z", "1969-12-31T23:59:59.250Z"),
    ("%d/%b/%Y:%H:%M:%S %z", "15/JUL/2025:05:00:30.25 -0700", "2025-07-15T12:00:30.250Z"),
    ("%a %B %e %T %Z %Y", "Tue july  1 01:02:03 GMT 2025", "2025-07-01T01:02:03Z"),
    ("%y%m%d %H%M%S", "081109 203615", "2008-11-09T20:36:15Z"),
    ("%F %T,%f", "2025-07-15 12:00:00,012", "2025-07-15T12:00:00.012Z"),
    ("%D %I:%M %p", "07/15/25 12:05 am", "2025-07-15T00:05:00Z"),
    ("%Y %j", "2024 366", "2024-12-31T00:00:00Z"),
    ("%s", "-1.5", "1969-12-31T23:59:58.500Z"),
  ]

  @Test(arguments: readable)
  func reads(format: String?, stamp: String, expected: String) throws {
    #expect(try (format.map(StampFormat.init) ?? .iso8601).readLog([stamp]) == [expected])
  }

  static let unreadable: [(String?, String, String)] = [
    (nil, "", "does not match ISO 8601"), (nil, "2025-07-15T12:00:00Zebra", "does not match"),
    (nil, "2025-07-15T12:00:00+02:75", "does not match"), (nil, "2025-02-29", "does not exist"),
    (nil, "2025-13-01", "does not exist"), (nil, "2025-07-15 24:01", "does not exist"),
    (nil, "9999-01-01", "outside the clock's range"), ("%s", "999999999999999999", "outside the clock's range"),
    ("%b %e", "Jul 15", "has no year; add one"), ("%F %Z", "2025-07-15 CEST", "'zone'"),
    ("%Q", "", "unknown directive '%Q'"),
    ("100%", "", "write %%"), ("%V", "3", "not read"),
  ]

  @Test(arguments: unreadable)
  func refuses(format: String?, stamp: String, words: String) throws {
    let error = try #require(throws: TimeError.self) { try (format.map(StampFormat.init) ?? .iso8601).read(stamp) }
    #expect(error.description.contains(words) && error.isOutOfRange == words.contains("range"), "\(error)")
  }

  static let written: [(String, String)] = [
    ("%c|%x|%r", "Sun Jan  3 16:05:09 2021|01/03/21|04:05:09 PM"),
    ("%A %B %-d %j %u %w %U %W %G-W%V", "Sunday January 3 003 7 0 01 00 2020-W53"),
    ("%s.%L %f %N %2f %z %:z %Z 5%% é", "1609689909.012 012345 012345678 01 +0000 +00:00 UTC 5% é"),
  ]

  @Test(arguments: written)
  func writes(format: String, expected: String) throws {
    #expect(try StampFormat(format).text(for: 1_609_689_909_012_345_678, zone: .utc) == expected)
  }

  @Test func whatIsWrittenReadsBackOverTheWholeRange() throws {
    let instants = stride(from: Int64.min, to: .max, by: 3_333_333_333_333_333) + [Int64.max]
    let iso = StampFormat.iso8601
    for zone in [Zone.utc, try Zone(named: "America/St_Johns")] {
      #expect(try instants.filter { try iso.read(iso.text(for: $0, zone: zone)) != $0 } == [])
    }
  }

  @Test func theYearRollsOverAndLateRecordsStayBehind() throws {
    let log = ["Jan 2", "Nov 20", "Dec 31", "Jan 1", "Dec 31", "Feb 29", "Feb 27"]
    let days = try StampFormat("%b %e").readLog(log, year: 2023).map { String($0.prefix(10)) }
    #expect(days == ["2023-01-02", "2023-11-20", "2023-12-31", "2024-01-01", "2023-12-31", "2024-02-29", "2024-02-27"])
  }
}
