import NeapCore

extension Sandbox {
  /// Puts an argument in a new slot, as Lua sees it: an expression as a function, and data as an array.
  func load(_ entry: Arguments.Entry, functions: [HostFunction], _ run: inout StageContext) throws -> Slot {
    let value: Value
    switch entry.argument {
    case let expression as StreamExpression:
      let name = "the expression '\(entry.declaration.name)'"
      return try LuaExpression(expression.source, policy: run.policy, functions: functions).load(
        into: self, named: name, &run)
    case let data as DataArgument: value = try data.read(&run)
    default: value = entry.plainValue
    }
    let slot = claimSlot()
    try store(value, in: slot)
    return slot
  }
}
