import NeapCore
import Testing

@Suite struct ExpressionTests {
  static let results: [(text: String, input: String, output: String)] = [
    ("value", #"[1e3, 18446744073709551616, -0, "\ud800"]"#, #"1e3 18446744073709551616 -0 "\ud800""#),
    ("value * 2", "[1e3, 4]", "2000.0 8"),
    ("value != 1 and '!=' -- a != b", "[1, 2]", #"false "!=""#),
    ("[==[ ]] != ]==] .. value", "[1]", #"" ]] != 1""#),
    ("value.missing", "[{}]", "null"),
    ("{params.limit.n, key == nil, now()}", "[0]", "[3,true,1]"),
    ("(function(a) local b = a; for _, c in ipairs({1}) do b = b + c end; return b end)(value)", "[1]", "2"),
    ("#{\((1...400).map { "k\($0) = 1" }.joined(separator: ", "))} + math.abs(value)", "[-1]", "1"),
    ("getmetatable('') == nil", "[0]", "true"),
    ("neap.coalesce(value.a, value.b, false, 1)", #"[{"a":null}]"#, "false"),
    ("neap.split(value, '.')", #"["a..b", ""]"#, #"["a","","b"] [""]"#),
    ("neap.sha256('\\255'):sub(1, 8)", "[0]", #""a8100ae6""#),
    ("neap.time.parse(value)", #"["1970-01-01T00:01:00Z", "2023-11-14 22:13:20.123Z"]"#, "60 1700000000.123"),
    ("neap.time.format(value, '%F %R', '+02:00')", "[0]", #""1970-01-01 02:00""#),
    ("{tostring({}), ('%s %s'):format(print, null), type(value)}", "[[]]", #"["table","function null","table"]"#),
    ("{[10] = 1, [9] = 2, a = 3}", "[0]", #"{"9":2,"10":1,"a":3}"#),
  ]

  @Test(arguments: results.indices) func givesItsResult(_ index: Int) {
    let (text, input, output) = Self.results[index]
    #expect(Trial().run(expression(text), on: input).text == output)
  }

  static let errors: [(text: String, message: String)] = [
    ("vlaue.n", "no variable named 'vlaue'\n  at: operators[0].evaluate.expression\n  fix: change it to 'value'"),
    ("status > 1", "fix: write value.status for a field"),
    ("acc", "fix: use it in scan or reduce"),
    ("os.time()", "no variable named 'os'"),
    ("_ENV", "a global that does not exist"),
    ("(function() math = 1 end)()", "cannot set the global 'math'"),
    ("value && true", "fix: write 'and' for '&&'"),
    ("value = 1", "fix: write '==' to compare"),
    (" ", "the expression is empty"),
    ("1) end, function() return (2", "syntax error"),
    ("1, 2", "syntax error"),
    ("value" + String(repeating: ".a", count: 1001), "longer than the limit of 1000"),
    ("null > 1", "attempt to compare number with null"),
    ("{a = {1 / value}}", "JSON cannot hold NaN or infinity, at a[1]"),
    ("{[1] = 1, [3] = 3}", "a gap, at [2]"),
    ("neap.json.decode('[1] x')", "invalid JSON at byte 5"),
    ("neap.time.parse('soon')", "soon"),
    ("neap.time.format(1e300)", "past the clock's range"),
    ("('%p'):format({})", "'%p' is not available"),
  ]

  @Test(arguments: errors.indices) func saysWhatIsWrong(_ index: Int) {
    let (text, message) = Self.errors[index]
    let error = Trial().run(expression(text)).error ?? "no error"
    #expect(error.contains(message), "\(error)")
  }

  @Test func cannotChangeWhatAnotherSees() {
    let tampering = expression("(function() string.upper, neap.json.encode, params.limit.n = nil; return value end)()")
    let using = expression("{string.upper(value), value:upper(), neap.json.encode(params.limit.n)}")
    #expect(Trial().run(tampering, using, on: #"["a"]"#).text == #"["A","A","3"]"#)
  }

  @Test func drawsRandomNumbersOfItsOwn() {
    let (first, second) = (expression("math.random(1 << 40)"), expression("{value, math.random(1 << 40)}"))
    let pairs = Trial().run(first, second, on: "[0, 0, 0]").values
    #expect(pairs.map { $0[0] } == Trial().run(first, on: "[0, 0, 0]").values)
    #expect(Set(pairs.flatMap { $0.array ?? [] }).count == 6)
  }

  @Test func callsTheHostsFunctions() {
    var trial = Trial()
    trial.registry.register(function: "echo") { _ in "replaced" }
    trial.registry.register(function: "echo") { Value($0) }
    trial.registry.register(function: "refuse") { _ in throw StreamFailure("not today") }
    #expect(trial.run(expression("host.echo(value, nil, {a = 1})"), on: "[[1e3]]").text == #"[[1e3],null,{"a":1}]"#)
    #expect(trial.run(each("return host.refuse()")).error == "code:1: not today")
  }
}
