/// The candidate that a mistyped name most likely meant, if any is close.
package func nearestName(to name: String, among candidates: some Sequence<String>) -> String? {
  let typed = Array(name.lowercased().utf8)
  guard typed.count <= 128 else { return nil }
  let scored = candidates.map { candidate in
    let known = Array(candidate.lowercased().utf8)
    let distance = editDistance(typed, known)
    let isPart = typed.count >= 3 && (known.starts(with: typed) || known.reversed().starts(with: typed.reversed()))
    return (
      distance: isPart ? min(distance, 2) : distance, allowed: max(isPart ? 2 : 1, (typed.count + 1) / 3), candidate
    )
  }
  return scored.filter { $0.distance <= $0.allowed }.min { ($0.distance, $0.2) < ($1.distance, $1.2) }?.2
}

/// Insertions, deletions, replacements and swaps of neighbours.
private func editDistance(_ a: [UInt8], _ b: [UInt8]) -> Int {
  var (beforeLast, last) = ([Int](), Array(0...b.count))
  for i in a.indices {
    var row = [i + 1]
    for j in b.indices {
      var best = min(last[j + 1] + 1, row[j] + 1, last[j] + (a[i] == b[j] ? 0 : 1))
      if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] { best = min(best, beforeLast[j - 1] + 1) }
      row.append(best)
    }
    (beforeLast, last) = (last, row)
  }
  return last[b.count]
}
