import NeapCore

extension StreamExpression {
  /// Saved with results that a stage keeps, as those of another expression must not be mixed with them.
  var identity: Value { [Value(source.text), source.text.contains("params") ? source.params : .null] }
}
