import NeapCore

/// The sources whose values are written in the definition.
enum Constants {
  static let value = Parameter<Value>("value", summary: "The value.")
  static let values = Parameter<[Value]>("values", summary: "The values.")

  static let just = SourceSpec(
    name: "just", summary: "One value.", parameters: [value], example: Example(#"{"just": 7}"#, to: "[7]")
  ) { ArraySource([$0[value]]) }

  static let sequence = SourceSpec(
    name: "sequence", summary: "The values of an array.", parameters: [values],
    example: Example(#"{"sequence": [1, 2, 3]}"#, to: "[1, 2, 3]")
  ) { ArraySource($0[values], name: "sequence") }

  static let empty = SourceSpec(name: "empty", summary: "No values.", example: Example(#"{"empty": {}}"#, to: "[]")) {
    _ in
    ArraySource([])
  }
}
