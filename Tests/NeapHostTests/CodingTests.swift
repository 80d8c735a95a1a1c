import Foundation
import Neap
import Testing

private struct Reading: Codable, Equatable {
  enum State: Codable, Equatable {
    case calm
    case rising(by: Float)
  }

  var station = "Dover"
  var levels: [Double?] = [1, nil, 2.5]
  var state = State.rising(by: 0.1)
  var note: String?
  var tags = ["b": 2, "a": 1, "c": 3]
  var at = Date(timeIntervalSince1970: 1_700_000_000.5)
  var link = URL(string: "https://example.com/a")
  var blob = Data([1, 2, 3])
  var price = Decimal(string: "19.99")
  var small = Int8.min
  var large = UInt64.max
  var huge = Int128.min
}

private class Animal: Codable {
  var legs = 4
}

private final class Dog: Animal {
  enum Keys: CodingKey { case extra, name, tricks }

  var name = "Rex"

  override init() { super.init() }

  required init(from decoder: any Decoder) throws {
    let container = try decoder.container(keyedBy: Keys.self)
    name = try container.nestedContainer(keyedBy: Keys.self, forKey: .extra).decode(String.self, forKey: .name)
    try super.init(from: container.superDecoder())
  }

  override func encode(to encoder: any Encoder) throws {
    var container = encoder.container(keyedBy: Keys.self)
    var extra = container.nestedContainer(keyedBy: Keys.self, forKey: .extra)
    try super.encode(to: container.superEncoder())
    try extra.encode(name, forKey: .name)
    var again = container.nestedContainer(keyedBy: Keys.self, forKey: .extra)
    try again.encodeNil(forKey: .tricks)
  }
}

private final class Loop: Encodable {
  weak var next: Loop?
}

@Suite struct CodingTests {
  @Test func typesKeepTheirOrderAndComeBack() throws {
    let value = try Value(encoding: Reading())
    let expected = """
      {"station":"Dover","levels":[1.0,null,2.5],"state":{"rising":{"by":0.1}},"tags":{"a":1,"b":2,"c":3},\
      "at":1700000000.5,"link":"https://example.com/a","blob":"AQID","price":19.99,"small":-128,\
      "large":18446744073709551615,"huge":-170141183460469231731687303715884105728}
      """
    same(value.description, expected)
    same(try value.decoded(), Reading())
  }

  @Test func nestedAndInheritedContainers() throws {
    let value = try Value(encoding: Dog())
    same(value.description, #"{"extra":{"name":"Rex","tricks":null},"super":{"legs":4}}"#)
    let dog = try Value(json: #"{"extra":{"name":"Bo"},"super":{"legs":3}}"#).decoded(as: Dog.self)
    same("\(dog.name) \(dog.legs)", "Bo 3")
  }

  @Test func aValueInsideKeepsItsSpelling() throws {
    let text = #"{"z":1e3,"a":[1.0,123456789012345678901234567890123456789012345]}"#
    let back: [String: Value?] = try Value(encoding: ["raw": Value(json: text)]).decoded()
    same(back["raw"]??.description, text)
  }

  @Test func aDateMayBeText() throws {
    same(try Value("1970-01-02T01:00:00+01:00").decoded(), Date(timeIntervalSince1970: 86_400))
  }

  @Test func whatDoesNotFitIsNamed() throws {
    let cases: [(String, any Decodable.Type, String)] = [
      ("{}", Reading.self, "cannot decode Reading: 'station' is missing"),
      (#"{"station":"a","levels":[1,"x"]}"#, Reading.self, #"at levels[1], expected a number, found "x""#),
      ("300", UInt8.self, "expected an integer that fits UInt8, found 300"),
      ("1.5", Int.self, "expected an integer, found 1.5"),
      ("1e999", Double.self, "expected a number, found 1e999"),
      ("1e99", Float.self, "expected a number that fits Float, found 1e99"),
      ("null", [Int].self, "expected an array, found null"),
      ("[1]", ClosedRange<Int>.self, "expected more than 1 elements"),
      (#""soon""#, Date.self, #"expected seconds since 1970 or an ISO 8601 time, found "soon""#),
    ]
    for (json, type, expected) in cases {
      same(String(message { try Value(json: json).decoded(as: type) }.suffix(expected.count)), expected)
    }
  }

  @Test func whatIsNoJSONIsNamed() {
    same(
      message { try Value(encoding: ["a": [Double.nan]]) },
      "cannot encode Dictionary<String, Array<Double>>: at a[0], JSON has no nan")
    let loop = Loop()
    loop.next = loop
    same(message { try Value(encoding: loop) }.hasSuffix("it nests deeper than the limit of 512"), true)
  }
}
