import Testing

@testable import NeapCore

struct SHA256Tests {
  /// Digests of that many letters `a`, from Python's hashlib.
  static let digests: [(Int, String)] = [
    (0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
    (3, "9834876dcfb05cb167a5c24953eba58c4ac89b1adf57f28f2f9d09af107ee8f0"),
    (55, "9f4390f8d30c2dd92ec9f095b65e2b9ae9b0a925a5258e241c9f1e910f734318"),
    (56, "b35439a4ac6f0948b6d6f9e3c6af0f5f590ce20f1bde7090ef7970686ec6738a"),
    (63, "7d3e74a05d7db15bce4ad9ec0658ea98e3f06eeecf16b4c6fff2da457ddc2f34"),
    (64, "ffe054fe7ae0cb6dc65c3af9b61d5209f439851db43d0ba5997337df154668eb"),
    (65, "635361c48bb9eab14198e76ea8ab7f1a41685d6ad62aa9146d301d4f17eb0ae0"),
    (1000, "41edece42d63e8d9bf515a9ba6932e1c20cbc9f5a5d134645adb5db1b9737ea3"),
  ]

  @Test(arguments: digests)
  func digestIsTheSameHoweverTheBytesAreCut(count: Int, expected: String) {
    let bytes = [UInt8](repeating: UInt8(ascii: "a"), count: count)
    var pieced = SHA256()
    for start in stride(from: 0, to: count, by: 37) {
      bytes[start..<min(start + 37, count)].withUnsafeBytes { pieced.update($0) }
    }
    #expect([SHA256.hex(of: bytes), SHA256.hex(of: bytes.lazy.map { $0 }), pieced.hex()].allSatisfy { $0 == expected })
  }
}
