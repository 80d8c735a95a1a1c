import NeapSystem

extension CodingUserInfoKey {
  /// The ``Registry`` that a ``StreamDefinition`` is decoded with. It is required.
  public static let neapRegistry = CodingUserInfoKey(rawValue: "neap.registry")!
  /// The ``Policy`` that a ``StreamDefinition`` is decoded with, if not the default.
  public static let neapPolicy = CodingUserInfoKey(rawValue: "neap.policy")!
  /// The `URL` of the folder that a decoded ``StreamDefinition``'s paths are relative to.
  public static let neapBaseURL = CodingUserInfoKey(rawValue: "neap.baseURL")!
}

extension StreamDefinition: Codable {
  /// Decodes and loads a definition, with the registry in the decoder's `userInfo` under `.neapRegistry`.
  ///
  /// Keys come sorted and numbers normalised, and problems have a path but no line.
  /// - Throws: A ``DefinitionError`` with every problem.
  public init(from decoder: any Decoder) throws {
    guard let registry = decoder.userInfo[.neapRegistry] as? Registry else {
      throw DefinitionError(
        "a definition cannot be decoded without a registry, which says what its operators' names mean",
        fix: "set decoder.userInfo[.neapRegistry] = Registry.standard")
    }
    let policy = decoder.userInfo[.neapPolicy] as? Policy ?? .default
    let folder = Folder(path: (decoder.userInfo[.neapBaseURL] as? URL)?.path, policy: policy)
    let whole = Located(try Value(from: decoder), scope: Scope(folder: folder, fileName: nil))
    let options = LoadOptions(registry: registry, policy: policy)
    self = try withLargeStack { try StreamDefinition(whole, options: options) }
  }

  /// Encodes the definition's JSON.
  public func encode(to encoder: any Encoder) throws { try json.encode(to: encoder) }
}
