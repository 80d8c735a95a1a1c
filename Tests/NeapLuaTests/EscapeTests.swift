import NeapCore
import Testing

/// Each runaway script ends with a named error, and its sandbox goes on to the next record.
@Suite(.serialized) struct EscapeTests {
  static let endless = [
    "while true do end",
    "::again:: goto again",
    "local function f() return f() end; f()",
    "while true do pcall(function() while true do end end) end",
    "while true do xpcall(error, function() while true do end end) end",
    "xpcall(function() while true do end end, function() while true do end end)",
    "return setmetatable({}, {__index = function() while true do end end}).x",
    "local x <close> = setmetatable({}, {__close = function() while true do end end}); while true do end",
    "error(setmetatable({}, {__tostring = function() while true do end end}))",
    "local t = {}; setmetatable(t, {__call = t}); t()",
    "local t = {}; setmetatable(t, t); select('#', table.unpack({}, 1, 900000)); t.__call = t; pcall(t)",
    "table.sort({3, 2, 1}, function() while true do end end)",
    "table.move({}, 1, 1 << 60, 2)",
    "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 0)",
    "local t = {}; for i = 61, 0, -1 do t[1 << i] = 1 end; while true do table.remove(t, 1) end",
    "table.sort(setmetatable({}, {__len = function() return (1 << 31) - 2 end}))",
    "local t, s = {}, ('x'):rep(1 << 22); for i = 1, 30000 do t[i] = s end; table.sort(t)",
    "local e = setmetatable({}, {__index = table.concat, __len = rawlen}); table.concat(e, '', 1, 1 << 60)",
    "('x'):rep(5000):find('x*x*x*x*y')",
    "('x'):rep(5000):gsub('.-.-.-.-y', '')",
    "for _ in ('x'):rep(60):gmatch(('x?'):rep(60) .. ('x'):rep(60) .. 'y') do end",
    "('('):rep(1 << 20):match('%b()')",
    "('x'):rep(1 << 20):match('(x*)%1y')",
    "local s = ('x'):rep(1 << 22); while true do utf8.len(s) end",
    "local t = {}; for i = 1, 3000 do t['k' .. i] = i end; while true do next(t, 'k5') end",
    "require('slow')",
  ]

  static let greedy = [
    "local s = 'x'; while true do s = s .. s end",
    "local t = {}; for i = 1, 1e9 do t[i] = {} end",
    "while true do pcall(string.rep, 'x', 1 << 30) end",
    "return pcall(function() local s = 'x'; while true do s = s .. s end end)",
    "('x'):rep(1 << 62, 'y')",
    "local t, s = {}, ('x'):rep(100000); for i = 1, 1000 do t[i] = s end; table.concat(t)",
    "('x'):rep(100000):gsub('.', ('y'):rep(100000))",
    "string.pack('c2000000000', '')",
    "while true do ctx.emit(value) end",
    "while true do print(value) end",
    "for i = 1, 1e9 do ctx.after(9, i) end",
    "local t = {}; for _ = 1, 60 do t = {t, t} end; return t",
    "neap.json.decode('[' .. ('1,'):rep(300000) .. '1]')",
  ]

  static let others: [(body: String, message: String)] = [
    ("local function f() return 1 + f() end; f()", "stack overflow"),
    ("local function f() return (('a'):gsub('a', f)) end; f()", "stack overflow"),
    ("local t = setmetatable({}, {__tostring = function(t) return ('%s'):format(t) end}); print(t)", "stack overflow"),
    ("local t = {}; for _ = 1, 1000 do t = {t} end; return t", "the limit of 512"),
    ("local t = {}; t.again = t; return t", "a cycle, at again"),
    ("setmetatable({}, {__gc = print})", "'__gc' is not available"),
    ("setmetatable({}, {__mode = 'k'})", "'__mode' is not available"),
    ("local a = {}; a.a = a; return a\(String(repeating: ".a", count: 990)).b.c", "attempt to index a nil value"),
    ("require('bytecode')", "attempt to load a binary chunk"),
  ]

  private func check(_ body: String, endsWith message: String, seconds: Double = 30, mebibytes: Int = 256) {
    var trial = Trial()
    (trial.policy.scriptTimeout, trial.policy.scriptMemory) = (.seconds(seconds), mebibytes << 20)
    trial.files = ["slow.lua": "while true do end", "bytecode.lua": "\u{1B}Lua"]
    let runaway = each(
      "if value == 2 then \(body) end; return setmetatable({}, {__call = function() return value end})()")
    let error = trial.run(runaway, on: "[2]").error ?? "no error"
    #expect(error.contains(message), "\(body.prefix(200)): \(error)")
    trial.skips = true
    #expect(trial.run(runaway, on: "[1, 2, 3]").text == "1 3", "\(body.prefix(200))")
  }

  @Test(arguments: endless) func meetsTheTimeLimit(_ body: String) {
    check(body, endsWith: ":1: the time limit of 0.1 s was reached", seconds: 0.1)
  }

  @Test(arguments: greedy) func meetsTheMemoryLimit(_ body: String) {
    check(body, endsWith: "the memory limit of 4 MiB", mebibytes: 4)
  }

  @Test(arguments: others.indices) func isRefused(_ index: Int) {
    check(Self.others[index].body, endsWith: Self.others[index].message)
  }

  @Test func slowTimersCannotKeepTimeFromPassing() {
    var trial = Trial()
    (trial.policy.scriptTimeout, trial.skips) = (.seconds(0.1), true)
    let rearming = script(
      """
      return { on_value = function(_, ctx) ctx.after(0, 'a') end,
        on_timer = function(name, ctx) if name == 'a' then ctx.after(0, 'b'); ctx.after(0, 'a'); while true do end end end }
      """)
    #expect(trial.run(rearming).text.hasPrefix("a timer was set again and again"))
  }

  @Test func loadingAndExpressionsAreUnderTheTimeLimit() {
    var trial = Trial()
    trial.policy.scriptTimeout = .seconds(0.1)
    let quadratic = "return function(a) return a" + String(repeating: " or a", count: 60000) + " end"
    for operation in [
      script("while true do end"), script(quadratic), expression("(function() while true do end end)()"),
    ] {
      #expect(trial.run(operation).text.contains("time limit"))
    }
  }

  @Test func hasOnlyTheseGlobals() {
    let listing = each(
      "local names = {}; for name in pairs(_G) do names[#names + 1] = name end; return table.concat(names, ' ')")
    let names = """
      _G _VERSION assert error getmetatable host ipairs math neap next null pairs pcall print rawequal rawget rawlen \
      rawset require select setmetatable string table tonumber tostring type utf8 xpcall
      """
    #expect(Trial().run(listing).values == [Value(names)])
  }
}
