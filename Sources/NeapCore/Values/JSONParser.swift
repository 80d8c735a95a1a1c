import CNeapJSON

/// Reads JSON values, reusing its memory from one to the next.
package final class JSONParser {
  private let builder: ValueBuilder

  package init(maxDepth: Int = Limits.nesting) { builder = ValueBuilder(maxDepth: maxDepth) }

  /// The value at the start of the text, after any white space, and the offset just past it.
  ///
  /// A number that touches the end of the text counts as whole. With `oneLine`, a line feed ends the text.
  package func first(in text: UnsafeBufferPointer<UInt8>, oneLine: Bool = false) throws(JSONFault) -> (Value, end: Int)
  {
    var end = 0
    let status = nj_parse(builder.raw, text.baseAddress, text.count, oneLine ? UInt32(NJ_ONE_LINE) : 0, &end)
    guard status == .NJ_OK else { throw JSONFault(status, at: end, in: text) }
    return (Value(built: builder.raw), end)
  }

  /// The one value that is all of the text.
  package func whole(_ text: UnsafeBufferPointer<UInt8>) throws(JSONError) -> Value {
    do throws(JSONFault) {
      let (value, end) = try first(in: text)
      guard let extra = text[end...].firstIndex(where: { !$0.isJSONSpace }) else { return value }
      throw JSONFault(trailingTextAt: extra, in: text)
    } catch {
      throw JSONError(fault: error, position: TextPosition(offset: error.offset, in: text))
    }
  }
}

/// What is wrong with a JSON text, and at which byte.
package struct JSONFault: Error {
  package let message: String
  package let offset: Int
  /// More text could mend it.
  package let isIncomplete: Bool

  init(_ status: nj_status, at offset: Int, in text: UnsafeBufferPointer<UInt8>) {
    let expects = [.NJ_EXPECTED_VALUE, .NJ_EXPECTED_KEY, .NJ_EXPECTED_COLON, .NJ_EXPECTED_COMMA].contains(status)
    message = status.message + (expects ? Self.finding(at: offset, in: text) : "")
    self.offset = offset
    isIncomplete = status == .NJ_INCOMPLETE
  }

  package init(trailingTextAt offset: Int, in text: UnsafeBufferPointer<UInt8>) {
    message = "expected nothing after the JSON value" + Self.finding(at: offset, in: text)
    self.offset = offset
    isIncomplete = false
  }

  /// What stands at the fault, and what to do if it is a habit from another language or program.
  private static func finding(at offset: Int, in text: UnsafeBufferPointer<UInt8>) -> String {
    let habits: [(starts: [String], fix: String)] = [
      (["```"], "remove the Markdown code fence"),
      (["//", "/*", "#"], "remove the comment"),
      (["NaN", "Infinity"], "JSON has no such number, so write null"),
      (["'", "“", "”", "‘"], "strings take straight double quotes"),
      (["True", "False", "None", "TRUE", "FALSE", "NULL"], "JSON spells it true, false or null"),
    ]
    let isAfterComma = text[..<offset].last { !$0.isJSONSpace } == UInt8(ascii: ",")
    let known = habits + [(isAfterComma ? ["]", "}"] : [], "remove the comma before it")]
    let fix = known.first { $0.starts.contains { text[offset...].starts(with: $0.utf8) } }?.fix
    return ", found \(word(at: offset, in: text))" + (fix.map { "; \($0)" } ?? "")
  }

  private static func word(at offset: Int, in text: UnsafeBufferPointer<UInt8>) -> String {
    let start = String(decoding: text[offset...].prefix(24), as: UTF8.self).unicodeScalars
    let letters = start.prefix { $0.properties.isAlphabetic }
    guard letters.isEmpty, let first = start.first else { return "'\(String(letters))'" }
    return first.isASCII && first.value >= 0x20 ? "'\(first)'" : first.escaped(asASCII: true)
  }
}

package struct JSONError: Error, CustomStringConvertible {
  package let fault: JSONFault
  package let position: TextPosition

  package var description: String { "line \(position.line), column \(position.column): \(fault.message)" }
}

extension nj_status {
  /// Of a value that could not be built, which may nest deeper than one that is read.
  package var failure: StreamFailure {
    let text = self == .NJ_TOO_DEEP ? "the value nests deeper than the limit of \(2 * Limits.nesting)" : message
    return StreamFailure(self == .NJ_NOT_FINITE ? .badRecord : .limit, text)
  }

  package var message: String {
    switch self {
    case .NJ_OK: "no fault"
    case .NJ_INCOMPLETE: "the JSON ends before its value does"
    case .NJ_EXPECTED_VALUE: "expected a JSON value"
    case .NJ_EXPECTED_KEY: "expected a key in double quotes"
    case .NJ_EXPECTED_COLON: "expected ':' after the key"
    case .NJ_EXPECTED_COMMA: "expected ',' or the closing bracket"
    case .NJ_BAD_NUMBER: "this is not a JSON number, such as -0.5 or 1e3"
    case .NJ_BAD_ESCAPE: #"JSON has no such escape; a backslash is written \\"#
    case .NJ_BAD_UTF8: "the text is not UTF-8"
    case .NJ_CONTROL_CHARACTER: #"a string holds a line break or control character; write it as an escape, such as \n"#
    case .NJ_TOO_DEEP: "the value nests deeper than the limit of \(Limits.nesting)"
    case .NJ_TOO_LARGE: "the value is larger than the size limit"
    case .NJ_NOT_FINITE: "the result is NaN or infinity, which JSON cannot hold"
    }
  }
}

extension UInt8 {
  @inlinable package var isJSONSpace: Bool { self == 0x20 || self == 0x0A || self == 0x0D || self == 0x09 }
}
