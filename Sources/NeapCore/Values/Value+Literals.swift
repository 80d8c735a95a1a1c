extension Value: ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
  ExpressibleByStringInterpolation, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
  /// A boolean.
  public init(booleanLiteral boolean: Bool) { self.init(boolean) }

  /// An integer.
  public init(integerLiteral integer: Int) { self.init(integer) }

  /// A double.
  public init(floatLiteral double: Double) { self.init(double) }

  /// A string.
  public init(stringLiteral string: String) { self.init(string) }

  /// An array.
  public init(arrayLiteral elements: Value...) { self.init(elements) }

  /// An object, with its keys in the order written.
  public init(dictionaryLiteral members: (String, Value)...) { self.init(members: members.map { ($0, $1) }) }
}
