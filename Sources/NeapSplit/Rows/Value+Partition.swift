import NeapCore

extension Value {
  /// The same in every process for values that are equal, however they are spelled.
  func partition(of count: Int) -> Int { Int(fingerprint % UInt64(count)) }

  private var fingerprint: UInt64 {
    switch kind {
    case .null: 0
    case .boolean: bool == true ? 1 : 2
    case .number: mixed(((double ?? 0) + 0).bitPattern)  // Adding zero makes -0 into 0.
    case .string: withUTF8(Self.fingerprint) ?? 0
    case .array: parts.reduce(3) { mixed($0 &+ $1.value.fingerprint) }
    case .object: distinctMembers.reduce(4) { $0 &+ mixed($1.withKey(Self.fingerprint) ^ $1.value.fingerprint) }
    }
  }

  private static func fingerprint(of bytes: UnsafeBufferPointer<UInt8>) -> UInt64 {
    mixed(bytes.reduce(5) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 })
  }
}

private func mixed(_ bits: UInt64) -> UInt64 {
  let product = (bits ^ 0x9E37_79B9_7F4A_7C15).multipliedFullWidth(by: 0xD1B5_4A32_D192_ED03)
  return product.high ^ product.low
}
