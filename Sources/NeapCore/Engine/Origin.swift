/// The input and line that a value came from, in one word.
package struct Origin: Sendable {
  let bits: Int
  static let unknown = Origin(bits: 0)
  fileprivate static let lineBits = 42
}

/// The names of a run's inputs, which origins refer to by number.
struct InputNames {
  private(set) var names: [String]
  private var numbers: [String: Int] = [:]
  private var latest = (name: "", number: 0)

  init(_ names: [String] = []) {
    self.names = names
    for (index, name) in names.enumerated() { numbers[name] = index + 1 }
  }

  mutating func origin(input: String, line: Int) -> Origin {
    if latest.number == 0 || input != latest.name {
      if numbers[input] == nil {
        guard names.count < 1 << 20 else { return .unknown }
        names.append(input)
        numbers[input] = names.count
      }
      latest = (input, numbers[input] ?? 0)
    }
    return Origin(bits: latest.number << Origin.lineBits | line & (1 << Origin.lineBits - 1))
  }

  func place(of origin: Origin) -> (input: String, line: Int?)? {
    let (number, line) = (origin.bits >> Origin.lineBits, origin.bits & (1 << Origin.lineBits - 1))
    return names.indices.contains(number - 1) ? (names[number - 1], line > 0 ? line : nil) : nil
  }
}
