import NeapCore

/// One use of a script in a definition, with its arguments.
final class ScriptOperator: Sendable {
  private enum Argument: Sendable {
    case value(Value)
    case expression(LuaExpression)
    case data(DataArgument)
  }

  let script: Script
  private let arguments: [(name: String, argument: Argument)]

  init(_ script: Script, arguments: Arguments, loader: Loader) throws {
    self.script = script
    self.arguments = try arguments.entries.map { entry in
      let argument: Argument =
        switch entry.argument {
        case let expression as StreamExpression: .expression(try LuaExpression(expression.source, loader: loader))
        case let data as DataArgument: .data(data)
        default: .value(entry.declaration.kind == .integer ? Value(try entry.value.requireInteger()) : entry.value)
        }
      return (entry.declaration.name, argument)
    }
  }

  var expansion: Expansion {
    let isPure = arguments.allSatisfy {
      if case .expression(let expression) = $0.argument { expression.isPure } else { true }
    }
    let traits = isPure ? script.traits : script.traits.intersection(.stateless)
    return .stage(StageRecipe(traits) { ScriptStage(self) })
  }

  /// The one Lua state that all of the operator's groups and windows share in a run.
  func instance(in run: inout StageContext) throws -> ScriptInstance {
    let instance = run.shared(ObjectIdentifier(self), name: "lua:\(run.placement.path)", make: ScriptInstance.init)
    if instance.sandbox == nil { instance.adopt(try makeSandbox(&run)) }
    return instance
  }

  private func makeSandbox(_ run: inout StageContext) throws -> Sandbox {
    let sandbox = try Sandbox(run.policy, watchdog: .of(run), functions: script.functions, modules: script.modules)
    defer { sandbox.requests.flushLogs(to: &run, cutShort: false) }
    sandbox.random = run.placement.path.randomSeed
    // Expressions take their copies of the library before the script can change it.
    let slots = try arguments.map { try load($1, named: $0, into: sandbox, &run) }
    _ = try sandbox.loadScript(script.source.bytes, named: script.name)
    for (argument, slot) in zip(arguments, slots) { try sandbox.setParameter(argument.name, from: slot) }
    return sandbox
  }

  private func load(_ argument: Argument, named name: String, into sandbox: Sandbox, _ run: inout StageContext) throws
    -> Sandbox.Slot
  {
    let value: Value
    switch argument {
    case .expression(let expression): return try expression.load(into: sandbox, named: "the expression '\(name)'")
    case .data(let data): value = try data.read(&run)
    case .value(let given): value = given
    }
    let slot = sandbox.claimSlot()
    try sandbox.store(value, in: slot)
    return slot
  }
}

/// A script operator in one run.
final class ScriptInstance: SharedObject {
  @exclusivity(unchecked) private(set) var sandbox: Sandbox?
  /// What the waiting timers of all its stages cost the host.
  @exclusivity(unchecked) var timerBytes = 0
  @exclusivity(unchecked) private var lastTimerName = Value.null
  private let restoredRandom: Value?

  init(saved: Value?) { restoredRandom = saved }

  /// The top level has drawn the same random numbers as in the run that was saved. The rest go on from there.
  func adopt(_ sandbox: Sandbox) {
    self.sandbox = sandbox
    if let random = restoredRandom?.int { sandbox.random = UInt64(truncatingIfNeeded: random) }
  }

  /// Groups mostly give their timers the same name, which then need be kept only once.
  func shared(timerName name: Value) -> Value {
    guard name.kind == .string else { return name }
    if name != lastTimerName { lastTimerName = name.detached }
    return lastTimerName
  }

  func saved() -> Value? { sandbox.map { Value(Int(truncatingIfNeeded: $0.random)) } ?? restoredRandom }
}
