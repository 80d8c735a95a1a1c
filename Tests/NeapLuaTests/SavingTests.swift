import NeapCore
import Testing

@Suite struct SavingTests {
  static let operators: [Value] = [
    expression("math.random(1000)"),
    each("return math.random(1000)"),
    ["accumulate": "{[7] = math.min(acc[7] or math.huge, value.n), [-1] = acc[7] == nil, last = value}"],
    script(
      """
      return {
        on_start = function(ctx)
          local shared, chain = neap.array(), {}
          for _ = 1, 600 do chain = {chain} end
          ctx.state = {[404] = math.huge, [1.5] = '\\255\\0', [true] = null, a = shared, b = shared, chain = chain,
            zero = -0.0, long = ('x'):rep(50), order = neap.object()}
          ctx.state.itself = ctx.state
        end,
        on_value = function(value, ctx)
          local state = ctx.state
          state.first = state.first or value
          state.list = state.first.l
          table.insert(state.list, 1, value.n)
          table.insert(state.a, value.n)
          state.order[value.n] = value
          ctx.after(1.5, value.n)
          ctx.after(0.5, 'soon')
        end,
        on_timer = function(name, ctx) return {name, ctx.now()} end,
        on_finish = function(ctx)
          local state = ctx.state.itself
          return {state[404] == math.huge, state[1.5]:byte(), state[true], state.b, state.first, state.order,
            state.zero, #state.long, #state.chain[1][1]}
        end }
      """),
  ]

  @Test(arguments: operators) func restoringAfterEveryStepChangesNothing(_ operation: Value) {
    let input = #"[{"n":3,"l":[1e3,{}],"big":18446744073709551616}, {"n":1}, {"n":2}]"#
    var trial = Trial()
    let unbroken = trial.run(operation, on: input)
    trial.isInterrupted = true
    #expect(unbroken.error == nil && !unbroken.values.isEmpty)
    #expect(trial.run(operation, on: input).text == unbroken.text)
  }

  @Test(arguments: ["print", "setmetatable({}, {})"]) func refusesWhatIsNotPlainData(_ thing: String) {
    var trial = Trial()
    trial.isInterrupted = true
    #expect(trial.run(each("ctx.state.odd = \(thing)")).text.contains("under 'odd'"))
  }
}
