import NeapCore
import Testing

@Suite struct ScriptTests {
  static let results: [(script: Value, input: String, output: String)] = [
    (each("ctx.emit(value); ctx.emit(nil); return false"), "[1e3]", "1e3 null false"),
    (each("ctx.finish(); return value"), "[1, 2]", "1"),
    (each("ctx.state = {n = (ctx.state.n or 0) + 1}; return ctx.state.n"), "[0, 0]", "1 2"),
    (script("\u{FEFF}#!/usr/bin/env neap\nreturn { on_finish = function() return 'end' end }"), "[1]", #"1 "end""#),
    (
      script(
        """
        return { on_start = function(ctx)
            ctx.after(0.3, 'a'); ctx.after(0.2, 7); ctx.after(0.1, 'c'); ctx.after(0.4); ctx.after(9, 'late')
            ctx.after(0.5, 'a'); ctx.cancel('c'); ctx.cancel('never')
          end,
          on_timer = function(name, ctx) return {ctx.now(), name} end }
        """), "[]", #"[0.2,7] [0.4] [0.5,"a"]"#
    ),
    (
      script(
        """
        string.upper = nil
        return { parameters = {
            { name = 'of', type = 'expression' }, { name = 'n', type = 'integer' },
            { name = 'list', type = 'array', default = {} }, { name = 'absent', optional = true } },
          on_value = function(value, ctx) local p = ctx.params; return {p.of(value), p.n, p.list, p.absent} end }
        """, with: ["of": "string.upper(value) .. params.limit.n", "n": 2.0]), #"["a"]"#, #"["A3",2,[]]"#
    ),
  ]

  @Test(arguments: results.indices) func givesItsResults(_ index: Int) {
    let (script, input, output) = Self.results[index]
    #expect(Trial().run(script, on: input).text == output)
  }

  static let errors: [(script: Value, message: String)] = [
    (each("\nerror({code = 7})"), #"code:2: {"code":7}"#),
    (each("\nerror('plain', 0)"), "code:2: plain"),
    (each("ctx:emit(1)"), "with a dot, not a colon"),
    (each("ctx.count = 1"), "ctx.count cannot be set"),
    (each("ctx.after(-1, 'a')"), "negative"),
    (each("ctx.after(1e300, 'a')"), "past the clock's range"),
    (each("pcall(ctx.fail, 'enough'); return 1"), "enough"),
    (each("require('..secret')"), "names no module"),
    (each("require('/etc/passwd')"), "names no module"),
    (each("require('absent')"), "no module is named 'absent'"),
    (script("return { stateless = true, on_value = function(_, ctx) return ctx.state end }"), "has no state"),
    (script("return { stateless = true, on_value = function(_, ctx) ctx.after(1) end }"), "has no timers"),
    (script("return { on_value = 1 }"), "'on_value' must be a function"),
    (script("return { sumary = 'x' }"), "change it to 'summary'"),
    (script("return { print }"), "must be names"),
    (script("return { parameters = { { name = 'a', type = 'nubmer' } } }"), "change it to 'number'"),
    (["lua": [:]], "either 'script' or 'code'"),
  ]

  @Test(arguments: errors.indices) func saysWhatIsWrong(_ index: Int) {
    let error = Trial().run(Self.errors[index].script).error ?? "no error"
    #expect(error.contains(Self.errors[index].message), "\(error)")
  }

  @Test func logsInOrderAndWarnsOnce() {
    let outcome = Trial().run(each("print(value, {a = 1}, nil); return '\\255'"), on: "[1, 2]")
    #expect(outcome.logs == [#"1 {"a":1} nil"#, "bytes that are not UTF-8 were replaced by U+FFFD", #"2 {"a":1} nil"#])
  }

  @Test func requiresFromItsFolderAndThenItsPack() throws {
    var trial = Trial()
    trial.files = [
      "ops/main.lua": "return function() return {require 'near', require('lib.far'), (pcall(require, 'loop'))} end",
      "ops/near.lua": "return 1", "near.lua": "return 0", "lib/far.lua": "return 2", "loop.lua": "require('loop')",
    ]
    #expect(trial.run(["lua": "ops/main.lua"]).text == "[1,2,false]")
    let read = try trial.definition([["lua": "ops/main.lua"]]).resources.files.filter { $0.bytes != nil }
    #expect(read.map(\.path) == ["lib/far.lua", "ops/main.lua", "ops/near.lua"])
  }

  @Test func joinsOtherThreadsOnlyIfThatCannotShow() throws {
    var trial = Trial()
    trial.files = ["dice.lua": "return math.random"]
    let stateless = { (body: String) in script("return { stateless = true, on_value = function(_, ctx) \(body) end }") }
    let fit = [stateless("return 1"), expression("value.known")]
    let unfit = ["return math.random()", "return ctx.now()", "ctx.finish()", "return require('dice')()"].map(stateless)
    let others = [each("return 1"), expression("now()"), expression("math['random']()")]
    let stages = try trial.definition(fit + unfit + others).plan().stages
    #expect(stages.indices.filter { stages[$0].traits.contains(.perRecord) } == [0, 1])
  }
}
