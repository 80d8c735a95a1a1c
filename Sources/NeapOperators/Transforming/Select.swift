import CNeapJSON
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
    // Threads that shared one tree would fight over its reference counts.
    return .stage(StageRecipe(.perRecord) { Select(choices: Choice.tree(of: paths, depth: 0)) })
  }

  /// A member to keep: all of it, or the parts that `inner` chooses.
  final class Choice {
    let key: [UInt8]
    let inner: [Choice]
    /// The names with dots that lead through it, for records that have them as plain keys.
    let dotted: [FieldPath]

    init(key: [UInt8], inner: [Choice], dotted: [FieldPath]) {
      (self.key, self.inner, self.dotted) = (key, inner, dotted)
    }

    static func tree(of paths: [FieldPath], depth: Int) -> [Choice] {
      var byKey = Dictionary(grouping: paths) { $0.keys[depth] }
      return paths.compactMap { path in
        guard let group = byKey.removeValue(forKey: path.keys[depth]) else { return nil }
        let longer = group.filter { $0.keys.count > depth + 1 }
        let inner = longer.count < group.count ? [] : tree(of: longer, depth: depth + 1)
        return Choice(key: path.keys[depth], inner: inner, dotted: depth == 0 ? longer : [])
      }
    }

    /// The member, if it holds anything that is chosen.
    private func member(of object: nj_ref) -> nj_ref? {
      guard nj_kind_of(object) == .NJ_OBJECT, let node = nj_find(object, key, key.count) else { return nil }
      let member = nj_ref(text: object.text, node: node)
      return inner.isEmpty || inner.contains { $0.member(of: member) != nil } ? member : nil
    }

    /// Whether it found anything.
    func add(from object: nj_ref, to builder: UnsafeMutablePointer<nj_builder>) -> Bool {
      guard let member = member(of: object) else { return false }
      guard !inner.isEmpty else {
        nj_copy_run(builder, member, member.node + Int(member.node.pointee.span))
        return true
      }
      nj_copy_key(builder, member)
      nj_begin(builder, .NJ_OBJECT)
      for choice in inner { _ = choice.add(from: member, to: builder) }
      nj_end(builder)
      return true
    }
  }

  let choices: [Choice]

  func receive(_ value: Value, _ run: inout StageContext) throws {
    guard value.kind == .object else { throw value.mismatch(expected: "an object") }
    let selected = run.builder.build { builder in
      builder.object {
        for choice in choices {
          let found = value.withRef { choice.add(from: $0, to: builder.raw) } == true
          if found && choice.dotted.count <= 1 { continue }
          for path in choice.dotted where path.nestedValue(in: value) == nil {
            if let member = value[path.description] { builder.add(path.description, member) }
          }
        }
      }
    }
    run.send(selected)
  }
}
