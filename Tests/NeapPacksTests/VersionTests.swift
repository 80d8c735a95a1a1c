import NeapPacks
import Testing

struct VersionTests {
  /// A range, versions that it accepts, and versions that it does not.
  static let ranges: [(String, String, String)] = [
    ("1.2.3", "1.2.3 1.2.3+build.5", "1.2.4 1.2.3-rc"),
    ("1.2", "1.2.0 1.2.9", "1.3.0 1.1.9"),
    ("1.x", "1.0.0 1.10.0", "2.0.0"),
    ("*", "0.0.1 9.0.0", "1.0.0-rc"),
    ("^1.2", "1.2.0 1.10.0", "1.1.9 2.0.0 2.0.0-rc 1.3.0-rc"),
    ("^0.2.3", "0.2.3 0.2.9", "0.3.0 0.2.2"),
    ("^0.0.3", "0.0.3", "0.0.4"),
    ("^0", "0.0.0 0.9.0", "1.0.0"),
    ("~1.2.3", "1.2.3 1.2.10", "1.3.0"),
    (">= 1.2, <3", "1.2.0 2.9.9", "1.1.0 3.0.0"),
    (">1.2 <=2", "1.3.0 2.9.0", "1.2.9 3.0.0"),
    ("^1 || ^3", "1.5.0 3.0.0", "2.0.0"),
    ("^2.0.0-beta.2", "2.0.0-beta.11 2.0.0-beta.x 2.0.0-rc 2.1.0", "2.0.0-beta 2.0.0-beta.1 2.1.0-rc"),
  ]

  @Test(arguments: ranges)
  func aRangeAccepts(range: String, inside: String, outside: String) throws {
    let requirement = try #require(VersionRequirement(range))
    let versions = try "\(inside) \(outside)".split(separator: " ").map { try #require(Version(String($0))) }
    #expect(versions.filter(requirement.accepts).map(\.description).joined(separator: " ") == inside)
  }

  @Test(arguments: ["", "^", "1.", "1.2.3.4", "01.2.3", "1.x.3", "=>1", "1 ||", "1.2.3-", "99999999999999999999.0.0"])
  func nonsenseIsNeitherRangeNorVersion(text: String) {
    #expect(VersionRequirement(text) == nil && Version(text) == nil)
  }
}
