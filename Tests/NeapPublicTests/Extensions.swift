import Neap

/// Multiplies a running total.
struct Tally: Stage {
  static let factor = Parameter<Int>("factor", summary: "What to multiply by.", default: 1, min: 1)

  static let spec = OperatorSpec(
    name: "tally", summary: "Emits a multiple of the total so far.", parameters: [factor],
    make: { arguments in Tally(factor: arguments[factor]) })

  let factor: Int
  var total = 0

  mutating func receive(_ value: Value, _ run: inout StageContext) throws {
    total += try value.requireInteger()
    run.send(Value(total * factor))
  }
}

struct Countdown: Source {
  static let from = Parameter<Int>("from", summary: "The first value.")

  static let spec = SourceSpec(
    name: "countdown", summary: "Counts down to 1.", parameters: [from],
    make: { arguments in Countdown(left: arguments[from]) })

  var left: Int

  mutating func next(_ run: inout SourceContext) -> SourceAnswer {
    defer { left -= 1 }
    return left > 0 ? .value(Value(left)) : .finished
  }
}
