extension [Value] {
  /// The indices of the values in their order. Equal values keep theirs.
  ///
  /// Most comparisons are settled by a summary of each value, without the cache miss of reaching for its text.
  package func sortedIndices(descending: Bool = false) -> [Int] {
    var entries = enumerated().map { (summary: $1.orderSummary, index: $0) }
    entries.sort { a, b in
      let (first, second) = descending ? (b, a) : (a, b)
      return first.summary != second.summary ? first.summary < second.summary : self[first.index] < self[second.index]
    }
    return entries.map(\.index)
  }
}

extension Value {
  /// The kind, then a number's nearest double or a string's first bytes. A lesser summary means a lesser value.
  fileprivate var orderSummary: (UInt64, UInt64) {
    switch kind {
    case .null: return (0, 0)
    case .boolean: return (1 << 56, UInt64(bits))
    case .number:
      let pattern = ((double ?? 0) + 0).bitPattern
      return (2 << 56, pattern >> 63 == 0 ? pattern | 1 << 63 : ~pattern)
    case .string:
      let start =
        withUTF8 { text in (0..<15).reduce(UInt128(3)) { $0 << 8 | UInt128($1 < text.count ? text[$1] : 0) } } ?? 0
      return (UInt64(start >> 64), UInt64(truncatingIfNeeded: start))
    case .array, .object: return (4 << 56, 0)
    }
  }
}
