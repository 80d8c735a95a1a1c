import NeapSystem

/// One value of a definition's `stream`, with the operators that it alone goes through.
public struct StreamItem: Sendable {
  let json: Result<Value, StreamFailure>

  /// An item. A value that cannot be encoded is a problem of the definition.
  public init(value: some Encodable, operators: [StreamOperator] = []) {
    json = Result { () throws(StreamFailure) in
      Value(present: ["value": try Value(encoding: value), "operators": operators.isEmpty ? nil : operators.json])
    }
  }
}

extension StreamDefinition {
  /// A definition built in code, which equals its JSON. Any problem is thrown when it is run, or by ``check()``.
  ///
  /// - Parameters:
  ///   - id: Kept as given.
  ///   - name: Kept as given.
  ///   - stream: Items, each of which starts when the one before has finished.
  ///   - source: In place of items, a source as JSON has it, such as `["timer": ["seconds": 1]]`. With neither, the
  ///     caller supplies the input.
  ///   - operators: Applied in order.
  ///   - settings: Its other keys as JSON has them, such as `["time": ["field": "ts"], "onError": "skip"]`.
  ///   - registry: The operators and sources that it may name.
  ///   - policy: What it may reach and use.
  ///   - baseURL: The folder that its paths are relative to, and whose scripts it may use.
  public init(
    id: UUID? = nil, name: String? = nil, stream: [StreamItem]? = nil, source: Value? = nil,
    operators: [StreamOperator] = [], settings: KeyValuePairs<String, Value> = [:], registry: Registry = .standard,
    policy: Policy = .default, baseURL: URL? = nil
  ) {
    let options = LoadOptions(registry: registry, policy: policy)
    let folder = Folder(path: baseURL?.path, policy: policy)
    var json = Value.null
    do {
      json = Value(present: [
        "id": id.map { Value($0.uuidString) }, "name": name.map { Value($0) },
        "stream": try stream.map { Value(try $0.map { try $0.json.get() }) }, "source": source,
        "operators": operators.isEmpty ? nil : operators.json,
      ])
      if json.isSound { json = Value(members: (json.members ?? []) + settings) }
      guard json.isSound else { throw json.defectFailure }
      let whole = Located(json, scope: Scope(folder: folder, fileName: nil))
      self = try withLargeStack { try StreamDefinition(whole, options: options) }
    } catch {
      let context = LoadContext(options: options, folder: folder)
      self = StreamDefinition(json: json, context: context, error: DefinitionError(error))
    }
  }

  /// Throws what would keep it from running on any input: a mistake made in code, or a parameter that was not given.
  public func check() throws(DefinitionError) { _ = try plan() }
}

extension Value {
  /// An object of the members that are not nil.
  init(present members: KeyValuePairs<String, Value?>) {
    self.init(members: members.compactMap { key, value in value.map { (key, $0) } })
  }
}
