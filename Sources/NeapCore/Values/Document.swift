import CNeapJSON

/// The text and index of one JSON value, in one allocation. The header is the number of nodes; the text follows them.
@usableFromInline
package final class Document: ManagedBuffer<Int, nj_node> {
  static func copying(_ builder: UnsafePointer<nj_builder>) -> Document {
    let (count, length) = (builder.pointee.count, builder.pointee.length)
    let buffer = create(minimumCapacity: count + length / MemoryLayout<nj_node>.size + 1) { _ in count }
    buffer.withUnsafeMutablePointerToElements { nodes in
      nodes.initialize(from: builder.pointee.nodes, count: count)
      UnsafeMutableRawPointer(nodes + count).copyMemory(from: builder.pointee.text, byteCount: length)
    }
    return unsafeDowncast(buffer, to: Document.self)
  }

  /// Valid while the document lives.
  @inlinable var root: nj_ref {
    withUnsafeMutablePointers { count, nodes in
      nj_ref(text: UnsafeRawPointer(nodes + count.pointee).assumingMemoryBound(to: UInt8.self), node: nodes)
    }
  }
}

extension nj_slice {
  @inlinable package var buffer: UnsafeBufferPointer<UInt8> { UnsafeBufferPointer(start: bytes, count: length) }

  /// Lends the bytes that a raw JSON string stands for.
  @inlinable package func withDecoded<Result>(
    isEscaped: Bool, _ body: (UnsafeBufferPointer<UInt8>) throws -> Result
  ) rethrows -> Result {
    guard isEscaped else { return try body(buffer) }
    return try withUnsafeTemporaryAllocation(of: UInt8.self, capacity: length) { decoded in
      try body(UnsafeBufferPointer(start: decoded.baseAddress, count: nj_unescape(self, decoded.baseAddress)))
    }
  }
}
