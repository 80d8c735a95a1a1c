internal import CZlib
import NeapCore

/// Checksums of the values that have gone, since the last checkpoint, to an output that cannot take them back.
///
/// A run that replays from that checkpoint leaves them out, for as long as it gives the same ones in the same order.
package final class SentValues {
  /// Any more would be sent again.
  private static let limit = 1 << 22

  private var checksums: [UInt32]
  /// How many of them this run has come to.
  private var position = 0

  package init(saved: Value?) {
    checksums = saved?.parts.map { UInt32(truncatingIfNeeded: $0.value.int ?? 0) } ?? []
  }

  package var saved: Value {
    ValueBuilder().build { builder in builder.array { for checksum in checksums { builder.add(Value(Int(checksum))) } }
    }
  }

  /// Calls `send`, unless an earlier run has sent this value.
  package func once(_ value: Value, send: () throws -> Void) rethrows {
    let checksum = value.withJSON { UInt32(crc32_z(0, $0.baseAddress, $0.count)) }
    if position == checksums.count || checksums[position] != checksum {
      checksums.removeSubrange(position...)
      try send()
      guard position < Self.limit else { return }
      checksums.append(checksum)
    }
    position += 1
  }

  /// Forgets those that a checkpoint made now would not replay.
  package func noteCheckpoint() {
    checksums.removeFirst(position)
    position = 0
  }
}
