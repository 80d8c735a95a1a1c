/// How many more values a subscriber wants.
public struct Demand: Hashable, Sendable {
  private var count: Int

  /// No more than it has asked for already.
  public static let none = Demand(count: 0)

  /// All that there are.
  public static let unlimited = Demand(count: .max)

  /// That many. A negative count is none.
  public static func max(_ count: Int) -> Demand { Demand(count: Swift.max(count, 0)) }

  /// A sum too great to count is unlimited.
  mutating func add(_ other: Demand) { count = other.count > .max - count ? .max : count + other.count }

  mutating func useOne() { if self != .unlimited { count -= 1 } }
}
