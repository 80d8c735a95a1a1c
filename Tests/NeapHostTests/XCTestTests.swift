import NeapTesting
import XCTest

final class XCTestTests: XCTestCase {
  func testMarblesServeXCTestToo() throws {
    try expectMarbles(#"{"dropFirst": 1}"#, source: "ab|", result: "-b|")
    XCTAssertThrowsError(try expectMarbles(#"{"dropFirst": 1}"#, source: "ab|", result: "ab|"))
  }
}
