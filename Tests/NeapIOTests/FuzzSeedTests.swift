import NeapFuzz
import NeapSystem
import Testing

/// The seeds include every input that has ever broken a target. Their beginnings stand for files that were cut short.
@Test(arguments: FuzzTarget.allCases)
func seedsKeepThePromises(of target: FuzzTarget) throws {
  let folder = URL(filePath: #filePath).deletingLastPathComponent().path + "/../Fuzz/seeds/\(target)"
  let names = try FileManager.default.contentsOfDirectory(atPath: folder)
  #expect(!names.isEmpty)
  for name in names {
    let bytes = try readFile("\(folder)/\(name)", limit: .max) ?? []
    for length in 0...bytes.count {
      #expect(throws: Never.self, "\(length) bytes of \(name)") { try target.check(Array(bytes[..<length])) }
    }
  }
}
