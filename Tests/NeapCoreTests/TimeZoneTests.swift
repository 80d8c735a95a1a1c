import Testing

@testable import NeapCore

struct TimeZoneTests {
  static let wallClocks: [(String, String, String)] = [
    ("Europe/Lisbon", "2025-07-15 13:00", "2025-07-15T12:00:00Z"),
    ("Europe/Lisbon", "2025-03-30 01:30", "2025-03-30T01:30:00Z"),
    ("America/New_York", "2100-07-01 08:00", "2100-07-01T12:00:00Z"),
    ("America/New_York", "2100-11-07 02:00", "2100-11-07T07:00:00Z"),
    ("Australia/Lord_Howe", "2100-01-01 11:00", "2100-01-01T00:00:00Z"),
    ("Asia/Kathmandu", "2100-01-01 05:45", "2100-01-01T00:00:00Z"),
    ("-03:30", "2025-01-01 00:00", "2025-01-01T03:30:00Z"),
  ]

  @Test(arguments: wallClocks)
  func placesWallClocks(zone: String, stamp: String, expected: String) throws {
    #expect(try StampFormat.iso8601.readLog([stamp], zone: Zone(named: zone)) == [expected])
  }

  /// Lisbon's clocks went from 02:00 back to 01:00 that night.
  static let autumnLogs: [(String, String)] = [
    ("00:59 01:00 01:59 01:00 01:30 01:59 02:00", "23:59 00:00 00:59 01:00 01:30 01:59 02:00"),
    ("01:40 01:20 01:50", "00:40 01:20 01:50"),
    ("01:31 01:30 01:58 01:00 01:59 01:01", "00:31 00:30 00:58 01:00 00:59 01:01"),
  ]

  @Test(arguments: autumnLogs)
  func aLogRunsThroughTheRepeatedHour(local: String, utc: String) throws {
    let stamps = local.split(separator: " ").map { "2025-10-26 \($0)" }
    let read = try StampFormat.iso8601.readLog(stamps, zone: Zone(named: "Europe/Lisbon"))
    #expect(read.map { $0.dropFirst(11).prefix(5) }.joined(separator: " ") == utc)
  }

  @Test func anAbbreviationSettlesTheRepeatedHour() throws {
    let read = try StampFormat("%F %R %Z").readLog(["2025-10-26 01:30 WET"], zone: Zone(named: "Europe/Lisbon"))
    #expect(read == ["2025-10-26T01:30:00Z"])
  }

  @Test(arguments: [
    "", "Mars/Olympus", "Europe", "localtime", "zone.tab", "Europe/../UTC", "/UTC", "Japan\0", "+25:00",
  ])
  func refusesWhatIsNoZone(name: String) {
    #expect(throws: TimeError.self) { try Zone(named: name) }
  }
}
