import NeapCore

/// What each input and stage of one run did, and when.
package struct Diagram {
  /// An input or a stage. The copies of a stage in groups and windows share one lane.
  package struct Lane {
    let name: String
    /// Its arguments, in brief.
    let detail: String
    /// Where it is in the definition.
    let path: String
    /// The number of stages that it is inside of.
    let depth: Int
    let isInput: Bool
    var events: [Event] = []
  }

  struct Event {
    enum Kind {
      /// Values that stem from one value of an input share a colour.
      case value(Marble, colour: Int)
      case finished
      case failed(String)
      case skipped(String)
    }

    let step: Int
    let kind: Kind
  }

  package var title: String?
  /// In the order that values flow. What a stage holds or joins comes just before it.
  var lanes: [Lane] = []
  /// The time of each step. A step is one cause and its effects down the lanes, and several may share an instant.
  var steps: [StreamTime] = []
  /// Why the run was stopped before its end, as a sentence.
  package internal(set) var cut: String?
  /// What the stream failed with, if it did.
  package internal(set) var failure: StreamFailure?

  /// What a reader needs to know besides the lanes.
  var notes: [String] {
    let skipped = lanes.flatMap(\.events).compactMap { if case .skipped(let why) = $0.kind { why } else { nil } }
    let more = skipped.count > 1 ? " (and \(skipped.count - 1) more)" : ""
    let notes = [
      timeLabels.note, skipped.first.map { "Skipped: \($0)\(more)" }, failure.map { "Failed: \($0)" }, cut,
    ]
    return notes.compactMap { $0?.escapingControls().clipped(toWidth: 400) }
  }

  var timeLabels: TimeLabels { TimeLabels(from: steps.first ?? .zero, to: steps.last ?? .zero) }
}

extension Diagram.Lane {
  /// The step at which its line stops. A lane that was cancelled or cut has none.
  var lastStep: Int? {
    switch events.last?.kind {
    case .finished, .failed: events.last?.step
    default: nil
    }
  }
}
