import CNeapJSON
import NeapCore
import Testing

@Test(arguments: [
  #"{"z":1.0,"a":[],"o":{},"n":null,"big":18446744073709551616,"e":1E+3,"s":"a\u0000\ud800é","z":-0}"#, "1e999", "-0",
  "0.10", #""\/""#, "[[[[]]],{\"\":{}}]",
])
func whatIsReadIsWrittenAsItWas(json: String) throws {
  #expect(try Value(json: json).description == json)
  #expect(try Value([Value(json: " \r\n\t" + json + "\n")]).description == "[\(json)]")
}

@Test func whiteSpaceBetweenTokensGoes() throws {
  let value = try Value(json: "{ \"a b\" :\n [ 1 , \" x \" ] ,\t\"c\" : { } }")
  #expect(value.description == #"{"a b":[1," x "],"c":{}}"#)
  #expect(value["a b"]?[1] == " x " && value["c"] == [:] && value["a b"]?[2] == nil)
}

@Test(arguments: [
  ("{\n  \"é\": tru }", "line 2, column 8: expected a JSON value, found 'tru'"),
  ("[1 2]", "line 1, column 4: expected ',' or the closing bracket, found '2'"),
  ("{'a': 1}", "line 1, column 2: expected a key in double quotes, found '''; strings take straight double quotes"),
  ("[01]", "line 1, column 2: this is not a JSON number, such as -0.5 or 1e3"),
  ("[1,", "line 1, column 4: the JSON ends before its value does"),
  ("1 1", "line 1, column 3: expected nothing after the JSON value, found '1'"),
  (String(repeating: "[", count: 513), "line 1, column 513: the value nests deeper than the limit of 512"),
])
func aFaultHasItsLineAndColumn(json: String, message: String) {
  #expect(#expect(throws: JSONError.self) { try Value(json: json) }?.description == message)
}

@Test(arguments: [
  (8.03, "8.03"), (0.1 + 0.2, "0.30000000000000004"), (2, "2.0"), (-0.0, "-0.0"), (1e15, "1000000000000000.0"),
  (1e16, "1e+16"), (0.0001, "0.0001"), (.leastNonzeroMagnitude, "5e-324"),
])
func aDoubleIsWrittenShort(double: Double, text: String) throws {
  #expect(Value(double).description == text)
  #expect(try Value(json: text).double?.bitPattern == double.bitPattern)
}

@Test func stringsAreDecodedAndRepaired() throws {
  #expect(try Value(json: #""\ud83c\udf0a\n\u00e9\udc00""#).string == "🌊\né\u{FFFD}")
  #expect(Value("\"\\\u{1}\n").description == #""\"\\\u0001\n""#)
  #expect(Value(utf8: [0x61, 0xE2, 0x82, 0x62, 0xFF, 0xF0, 0x9F]).string == "a\u{FFFD}b\u{FFFD}\u{FFFD}")
  #expect(try Value(json: #"{"a":1,"b":2,"\u0061":3}"#).members?.map { "\($0)=\($1)" } == ["a=3", "b=2"])
}

@Test func valuesOrderAsInJq() throws {
  let ordered = try #require(
    Value(
      json: """
        [null, false, true, -1e999, -18446744073709551617, -18446744073709551616, -1, 0.5, 9007199254740992.0,
         9007199254740993, 9223372036854775807, 9223372036854775808, 18446744073709551616, 18446744073709551617,
         "", "B", "a", "a\\u0000", "e\\u0301", "\\u00e9", [], [1], [1, 2], [2], {}, {"a": 2}, {"b": 0, "a": 1}, {"a": 1, "b": 1}]
        """
    ).array)
  #expect(Array(ordered.reversed()).sortedIndices() == ordered.indices.reversed())
  #expect(([0.0, 1, 0, Value(-0.0), 1.0] as [Value]).sortedIndices(descending: true) == [1, 4, 0, 2, 3])
  for (i, left) in ordered.enumerated() {
    for (j, right) in ordered.enumerated() {
      #expect(left.compare(right).signum() == (i - j).signum(), "\(left), \(right)")
    }
  }
}

@Test(arguments: [
  ("1", "1.0"), ("1000", "1e3"), ("0", "-0"), (#""a""#, #""\u0061""#),
  (#"{"a":0,"b":[1],"a":2}"#, #"{"b":[1.0],"a":2}"#),
])
func equalValuesHashAlike(left: String, right: String) throws {
  #expect(Set([try Value(json: left), try Value(json: right)]).count == 1)
}

@Test func whatCannotBeJSONIsNotSound() {
  #expect(!Value(Double.nan).isSound && !(["a": [Value(Double.infinity)]] as Value).isSound)
  #expect(!(0..<2000).reduce(Value.null) { value, _ in [value] }.isSound)
}

/// Cuts and corrupts a text at every place, and parses it with and without vector instructions.
@Test func theVectorScannerAgreesWithThePortableOne() {
  let sample = Array(
    #"{"a long key to fill a vector":["São Paulo 東京 🌊 \"q\" \u00e9",12345678901234567890.1234567890123456e-10],"t":true}  "#
      .utf8)
  let builder = ValueBuilder()
  func parsed(_ text: [UInt8], _ options: Int) -> String {
    var stopped = 0
    let status = nj_parse(builder.raw, text, text.count, UInt32(options), &stopped)
    return "\(status.rawValue) \(stopped) \(Value(built: builder.raw))"
  }
  var outcomes: Set<Substring> = []
  for place in sample.indices {
    for byte in [0x00, 0x0A, 0x1F, 0x20, 0x22, 0x2F, 0x30, 0x39, 0x3A, 0x5C, 0x7F, 0x80, 0xC3, 0xED, 0xFF] as [UInt8] {
      var text = sample
      text[place] = byte
      for text in [text, Array(text[...place])] {
        let result = parsed(text, 0)
        outcomes.insert(result.prefix { $0 != " " })
        if result != parsed(text, Int(NJ_PORTABLE)) { Issue.record("they differ on \(text)") }
      }
    }
  }
  #expect(outcomes.count == 10)
}

@Test(
  arguments: [
    ("0.1", 100_000_000), ("1700000000.123456789", 1_700_000_000_123_456_789), ("-1.5e-9", -1), ("1e-999999999999", 0),
    ("1e10", nil),
  ] as [(String, Int64?)])
func secondsAreReadAsWritten(json: String, nanoseconds: Int64?) throws {
  #expect(StreamTime(try Value(json: json))?.nanoseconds == nanoseconds)
}
