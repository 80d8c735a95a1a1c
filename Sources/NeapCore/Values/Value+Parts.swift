import CNeapJSON

extension Value {
  /// An element of an array, or a member of an object.
  package struct Part {
    let ref: nj_ref
    let document: Document?

    package var value: Value { Value(ref, in: document) }

    /// For a member only, as are the next two.
    package var key: String { withKey { String(decoding: $0, as: UTF8.self) } }

    package var keyBytes: [UInt8] { withKey(Array.init) }

    package func withKey<Result>(_ body: (UnsafeBufferPointer<UInt8>) throws -> Result) rethrows -> Result {
      defer { withExtendedLifetime(document) {} }
      return try nj_raw_key(ref).withDecoded(isEscaped: nj_key_is_escaped(ref), body)
    }

    /// Where the value starts in the compact text of the whole document.
    var offset: Int { Int(ref.node.pointee.start) }

    /// Where the opening quote of its key is.
    var keyOffset: Int { offset - nj_raw_key(ref).length - 3 }
  }

  package struct Parts: Sequence, IteratorProtocol {
    fileprivate var ref = nj_ref()
    fileprivate var stop: UnsafePointer<nj_node>?
    fileprivate var document: Document?

    package var isEmpty: Bool { ref.node == stop }

    package mutating func next() -> Part? {
      guard !isEmpty else { return nil }
      defer { ref.node += Int(ref.node.pointee.span) }
      return Part(ref: ref, document: document)
    }
  }

  /// The elements or members as they are written, repeated keys included. Other kinds have none.
  package var parts: Parts {
    withRef { whole in
      let first = nj_ref(text: whole.text, node: whole.node + 1)
      return Parts(ref: first, stop: whole.node + Int(whole.node.pointee.span), document: document)
    } ?? Parts()
  }

  /// An object's members, where a repeated key has its first place and its last value.
  package var distinctMembers: [Part] {
    guard form == .object else { return [] }
    var members: [Part] = []
    var places: [[UInt8]: Int] = [:]
    for member in parts {
      let key = member.keyBytes
      if let place = places[key] {
        members[place] = member
      } else {
        places[key] = members.count
        members.append(member)
      }
    }
    return members
  }
}
