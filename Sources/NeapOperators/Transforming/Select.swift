import NeapCore

struct Select: Stage {
  static let fields = Parameter<[Value]>("fields", as: .fieldNames, summary: "The fields to keep, in the order wanted.")

  static let spec = OperatorSpec(
    name: "select", summary: "Keeps some fields of each record.",
    details: "A name with dots keeps its nesting. A field that is missing is left out.",
    declarations: [fields.declaration],
    example: Example(
      #"{"select": ["user.name", "id"]}"#, from: #"[{"id": 7, "ms": 12, "user": {"name": "ana", "age": 31}}]"#,
      to: #"[{"user": {"name": "ana"}, "id": 7}]"#)
  ) { site in
    let paths = try site.arguments[fields].map { try FieldPath(checking: $0.requireString()) }
    let select = Select(choices: Choice.tree(of: paths, depth: 0))
    return .stage(StageRecipe(.perRecord) { select })
  }

  /// A member to keep: all of it, or the parts that `inner` chooses.
  struct Choice: Sendable {
    let key: [UInt8]
    let inner: [Choice]
    /// The names with dots that lead through it, for records that have them as plain keys.
    let dotted: [FieldPath]

    static func tree(of paths: [FieldPath], depth: Int) -> [Choice] {
      var byKey = Dictionary(grouping: paths) { $0.keys[depth] }
      return paths.compactMap { path in
        guard let group = byKey.removeValue(forKey: path.keys[depth]) else { return nil }
        let longer = group.filter { $0.keys.count > depth + 1 }
        let inner = longer.count < group.count ? [] : tree(of: longer, depth: depth + 1)
        return Choice(key: path.keys[depth], inner: inner, dotted: depth == 0 ? longer : [])
      }
    }

    func isPresent(in object: Value) -> Bool {
      guard let member = key.withUnsafeBufferPointer(object.member) else { return false }
      return inner.isEmpty || inner.contains { $0.isPresent(in: member) }
    }

    /// Whether it found anything.
    func add(from object: Value, to builder: ValueBuilder) -> Bool {
      guard let member = key.withUnsafeBufferPointer(object.member),
        inner.isEmpty || inner.contains(where: { $0.isPresent(in: member) })
      else { return false }
      key.withUnsafeBufferPointer(builder.key(utf8:))
      if inner.isEmpty {
        builder.add(member)
      } else {
        builder.object { for choice in inner { _ = choice.add(from: member, to: builder) } }
      }
      return true
    }
  }

  let choices: [Choice]

  func receive(_ value: Value, _ run: inout StageContext) throws {
    guard value.kind == .object else { throw value.mismatch(expected: "an object") }
    let selected = run.builder.build { builder in
      builder.object {
        for choice in choices where !choice.add(from: value, to: builder) || choice.inner.count != 1 {
          for path in choice.dotted where path.nestedValue(in: value) == nil {
            if let member = value[path.description] { builder.add(path.description, member) }
          }
        }
      }
    }
    run.send(selected)
  }
}
