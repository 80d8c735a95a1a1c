import NeapCore

struct Modulus: Stage {
  static let modulo = Parameter<Int>("modulo", summary: "The divisor, which is not 0.")

  static let spec = OperatorSpec(
    name: "modulus", summary: "Replaces each integer with the size of its remainder.",
    details: "The division truncates, so -10 by 3 gives 1. Anything but an integer is a bad record.",
    parameters: [modulo], traits: .perRecord,
    example: Example(#"{"modulus": 3}"#, from: "[-10, 5, 6]", to: "[1, 2, 0]")
  ) { arguments in
    guard arguments[modulo] != 0 else {
      throw arguments.problem(with: modulo, "cannot be 0", fix: "use another integer")
    }
    return Modulus(divisor: arguments[modulo].magnitude)
  }

  let divisor: UInt

  func receive(_ value: Value, _ run: inout StageContext) throws {
    run.send(Value(Int(try value.requireInteger().magnitude % divisor)))
  }
}
