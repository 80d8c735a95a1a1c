import NeapCore

/// A simple expression, parsed.
indirect enum Term: Sendable {
  case literal(Value)
  case name(String)
  /// The playground's `%d`, counted from 0.
  case placeholder(Int)
  case unary(Operation, Term)
  case binary(Operation, Term, Term)
}

enum Operation: UInt8, Sendable {
  case or, and, equal, unequal, less, lessOrEqual, greater, greaterOrEqual
  case add, subtract, multiply, divide, floorDivide, remainder, index
  case not, negate, length
}

/// The operators of a language, each with how tightly it binds.
struct Grammar {
  let binary: [String: (Operation, Int)]
  let unary: [String: (Operation, Int)]
  let ignoresCase: Bool

  private static let common: [String: (Operation, Int)] = [
    "or": (.or, 1), "and": (.and, 2), "==": (.equal, 4), "!=": (.unequal, 4), "<": (.less, 4), "<=": (.lessOrEqual, 4),
    ">": (.greater, 4), ">=": (.greaterOrEqual, 4), "+": (.add, 5), "-": (.subtract, 5), "*": (.multiply, 6),
    "/": (.divide, 6),
  ]

  static let lua = Grammar(
    binary: common.merging(["~=": (.unequal, 4), "//": (.floorDivide, 6), "%": (.remainder, 6)]) { $1 },
    unary: ["not": (.not, 7), "-": (.negate, 7), "#": (.length, 7)], ignoresCase: false)

  static let playground = Grammar(
    binary: common.merging(["||": (.or, 1), "&&": (.and, 2), "=": (.equal, 4), "<>": (.unequal, 4)]) { $1 },
    unary: ["not": (.not, 3), "!": (.not, 3), "-": (.negate, 7)], ignoresCase: true)
}

struct TermParser {
  /// Keeps the parser and the evaluators, which all recurse, shallow.
  static let mostTokens = 256

  private var tokens: ArraySlice<Token>
  private let grammar: Grammar
  private var placeholders = 0

  /// Nil unless all the tokens make one term.
  static func parse(_ tokens: [Token], in grammar: Grammar) -> Term? {
    var parser = TermParser(tokens: tokens[...], grammar: grammar)
    guard tokens.count <= mostTokens, let term = parser.term(bindingAbove: 0), parser.tokens.isEmpty else { return nil }
    return term
  }

  private mutating func term(bindingAbove floor: Int) -> Term? {
    guard var left = operand() else { return nil }
    while let (operation, binding) = upcoming(in: grammar.binary), binding > floor {
      tokens.removeFirst()
      guard let right = term(bindingAbove: binding) else { return nil }
      left = .binary(operation, left, right)
    }
    return left
  }

  private mutating func operand() -> Term? {
    if let (operation, binding) = upcoming(in: grammar.unary) {
      tokens.removeFirst()
      return term(bindingAbove: binding).map { .unary(operation, $0) }
    }
    switch tokens.popFirst() {
    case .literal(let value): return .literal(value)
    case .placeholder:
      placeholders += 1
      return .placeholder(placeholders - 1)
    case .name(let name): return indexed(.name(name))
    case .symbol("("): return enclosed(by: ")").flatMap { indexed($0) }
    default: return nil
    }
  }

  private mutating func indexed(_ base: Term) -> Term? {
    if skip(".") {
      guard case .name(let key) = tokens.popFirst() else { return nil }
      return indexed(.binary(.index, base, .literal(Value(key))))
    }
    return skip("[") ? enclosed(by: "]").flatMap { indexed(.binary(.index, base, $0)) } : base
  }

  private mutating func enclosed(by closing: String) -> Term? {
    guard let inner = term(bindingAbove: 0), skip(closing) else { return nil }
    return inner
  }

  private mutating func skip(_ symbol: String) -> Bool {
    guard tokens.first == .symbol(symbol) else { return false }
    tokens.removeFirst()
    return true
  }

  private func upcoming(in table: [String: (Operation, Int)]) -> (Operation, Int)? {
    switch tokens.first {
    case .name(let word), .symbol(let word): table[grammar.ignoresCase ? word.lowercased() : word]
    default: nil
    }
  }
}
