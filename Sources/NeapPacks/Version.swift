/// A semantic version, such as `1.2.0` or `2.0.0-beta.1`.
package struct Version: Sendable, Comparable, CustomStringConvertible {
  /// Major, minor and patch.
  let numbers: [Int]
  let prerelease: [Substring]
  package let description: String

  package init?(_ text: String) {
    let release = text.prefix { $0 != "+" }
    let core = release.prefix { $0 != "-" }
    let (labels, build) = (release[core.endIndex...], text[release.endIndex...])
    let parts = core.split(separator: ".", omittingEmptySubsequences: false)
    numbers = parts.compactMap(Self.number)
    prerelease = Self.identifiers(labels)
    description = text
    let isPlain = (prerelease + Self.identifiers(build)).allSatisfy { identifier in
      !identifier.isEmpty && identifier.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "-") }
    }
    guard parts.count == 3, numbers.count == 3, isPlain else { return nil }
  }

  /// Digits without a leading zero.
  static func number(_ text: Substring) -> Int? {
    UInt32(text).flatMap { String($0) == text ? Int($0) : nil }
  }

  private static func identifiers(_ suffix: Substring) -> [Substring] {
    suffix.isEmpty ? [] : suffix.dropFirst().split(separator: ".", omittingEmptySubsequences: false)
  }

  package static func == (a: Version, b: Version) -> Bool { a.numbers == b.numbers && a.prerelease == b.prerelease }

  package static func < (a: Version, b: Version) -> Bool {
    guard a.numbers == b.numbers else { return a.numbers.lexicographicallyPrecedes(b.numbers) }
    guard !a.prerelease.isEmpty, !b.prerelease.isEmpty else { return !a.prerelease.isEmpty }
    // Numbers come before words.
    return a.prerelease.lexicographicallyPrecedes(b.prerelease) { (number($0) ?? .max, $0) < (number($1) ?? .max, $1) }
  }
}
