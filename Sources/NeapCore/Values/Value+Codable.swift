extension Value: Codable {
  /// Decodes whatever JSON-like value stands there.
  ///
  /// A decoder does not say how keys were ordered or numbers spelled, so keys come sorted and numbers normalised.
  public init(from decoder: any Decoder) throws {
    if let object = try? decoder.container(keyedBy: AnyKey.self) {
      let keys = object.allKeys.sorted { $0.stringValue.utf8.lexicographicallyPrecedes($1.stringValue.utf8) }
      self.init(members: try keys.map { ($0.stringValue, try object.decode(Value.self, forKey: $0)) })
    } else if var array = try? decoder.unkeyedContainer() {
      var elements: [Value] = []
      while !array.isAtEnd { elements.append(try array.decode(Value.self)) }
      self.init(elements)
    } else {
      self = try Value.scalar(in: decoder.singleValueContainer())
    }
  }

  private static func scalar(in container: any SingleValueDecodingContainer) throws -> Value {
    if container.decodeNil() { return .null }
    if let boolean = try? container.decode(Bool.self) { return Value(boolean) }
    if let string = try? container.decode(String.self) { return Value(string) }
    if let integer = try? container.decode(Int.self) { return Value(integer) }
    if let long = try? container.decode(Int128.self) { return try Value(json: String(long)) }
    return Value(try container.decode(Double.self))
  }

  /// Encodes the value. An integer of more than 128 bits becomes a double.
  public func encode(to encoder: any Encoder) throws {
    if let members {
      var object = encoder.container(keyedBy: AnyKey.self)
      for (key, value) in members { try object.encode(value, forKey: AnyKey(stringValue: key)) }
      return
    }
    var container = encoder.singleValueContainer()
    if let array { return try container.encode(array) }
    if let string { return try container.encode(string) }
    if let bool { return try container.encode(bool) }
    if form == .integer { return try container.encode(bits) }
    if isLongInteger, let long = Int128(description) { return try container.encode(long) }
    if let double { return try container.encode(double) }
    try container.encodeNil()
  }
}

package struct AnyKey: CodingKey {
  package let stringValue: String
  package let intValue: Int?

  package init(stringValue: String) { (self.stringValue, intValue) = (stringValue, nil) }
  package init(intValue: Int) { (stringValue, self.intValue) = (String(intValue), intValue) }
}
