import NeapCore

/// Finds where a JSON value ends by its brackets and quotes alone, in text that arrives piece by piece.
struct JSONExtent {
  private var offset = 0
  private var depth = 0
  private var isInString = false
  private var isClosed = false

  /// The length of the value that the text starts with, if all of it is there.
  mutating func length(in text: Bytes) -> Int? {
    while !isClosed, offset < text.count {
      let byte = text[offset]
      if isInString {
        if byte == .backslash { offset += 1 }
        isInString = byte != .quote
      } else if depth == 0 && (byte == .comma || byte == .closeBracket || byte == .closeBrace || byte.isJSONSpace) {
        isClosed = true
        break
      } else {
        isInString = byte == .quote
        if byte == .openBracket || byte == .openBrace { depth += 1 }
        if byte == .closeBracket || byte == .closeBrace { depth -= 1 }
      }
      offset += 1
      isClosed = depth == 0 && !isInString && (byte == .quote || byte == .closeBracket || byte == .closeBrace)
    }
    return isClosed ? offset : nil
  }
}
