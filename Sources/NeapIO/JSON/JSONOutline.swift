import NeapCore

/// Where a reader stands among the arrays and objects around the records.
struct JSONOutline {
  enum Expectation {
    case value, valueOrClose, key, keyOrClose, colon, commaOrClose
  }

  var expects = Expectation.value
  /// The keys that lead to the array to spread.
  private let path: [String]
  /// The closing brackets that are owed.
  private(set) var closers: [UInt8] = []
  /// How many of the open containers, from the outermost, lie on the path.
  private var matched = 0
  private var keyIsOnPath = false
  private var hasFoundArray = false
  /// Some keys of the deepest object on the path, for a hint.
  private var seen = (depth: 0, keys: [String]())
  /// What stood on the path in place of an object or the array.
  private var misfit: String?

  init(at: String?, isInsideArray: Bool) {
    path = at?.split(separator: ".").map(String.init) ?? []
    guard isInsideArray else { return }
    closers = path.map { _ in .closeBrace } + [.closeBracket]
    (expects, matched, hasFoundArray) = (.commaOrClose, closers.count, true)
  }

  var isAtTop: Bool { closers.isEmpty }
  var isInsideArray: Bool { matched > path.count }

  /// Whether the value that starts with this byte is a record.
  func startsRecord(_ byte: UInt8) -> Bool { isInsideArray || path.isEmpty && byte != .openBracket }

  mutating func open(_ bracket: UInt8) {
    let isArray = bracket == .openBracket
    if isAtTop || keyIsOnPath, isArray == (closers.count == path.count) { matched += 1 }
    closers.append(isArray ? .closeBracket : .closeBrace)
    (expects, keyIsOnPath) = (isArray ? .valueOrClose : .keyOrClose, false)
    hasFoundArray = hasFoundArray || isInsideArray
  }

  mutating func close() {
    closers.removeLast()
    matched = min(matched, closers.count)
    endValue()
  }

  mutating func endValue() { (expects, keyIsOnPath) = (isAtTop ? .value : .commaOrClose, false) }

  mutating func note(key: Value) {
    expects = .colon
    guard matched == closers.count, let key = key.string else { return }
    keyIsOnPath = key == path[matched - 1]
    if matched > seen.depth { seen = (matched, []) }
    if matched == seen.depth, seen.keys.count < 12 { seen.keys.append(key) }
  }

  /// Before a value that is not a record.
  mutating func note(valueStartingWith byte: UInt8) {
    guard isAtTop || keyIsOnPath, byte != (closers.count == path.count ? .openBracket : .openBrace) else { return }
    let kinds: [Unicode.Scalar: String] = [
      "{": "an object", "[": "an array", "\"": "a string", "t": "true", "f": "false", "n": "null",
    ]
    misfit = "\(place(atDepth: closers.count)) is \(kinds[Unicode.Scalar(byte)] ?? "a number")"
  }

  private func place(atDepth depth: Int) -> String {
    depth > 0 ? "'\(path[..<depth].joined(separator: "."))'" : "the top"
  }

  /// After a value at the top: what to say if it had no array at the path.
  mutating func takeComplaint() -> String? {
    defer { (hasFoundArray, seen, misfit) = (false, (0, []), nil) }
    guard !hasFoundArray, !path.isEmpty else { return nil }
    let keys = seen.keys.map { Value($0).excerpt }.joined(separator: ", ")
    let hint =
      misfit.map { "; \($0)" }
      ?? (keys.isEmpty ? "" : "; the keys at \(place(atDepth: seen.depth - 1)) include \(keys)")
    return "--at finds no array at '\(path.joined(separator: "."))'\(hint)"
  }
}
