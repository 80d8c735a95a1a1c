import NeapSystem

extension Value {
  /// The value that something `Encodable` stands for, made without a trip through JSON text.
  ///
  /// A type's keys keep the order in which it encodes them, and a dictionary's are sorted. A `Date` becomes seconds
  /// since 1970, a `URL` its text, `Data` Base64 text, and a ``Value`` stays exactly as it is.
  /// - Throws: A ``StreamFailure`` of the kind `badRecord`, as for NaN or an infinity.
  public init(encoding encodable: some Encodable) throws(StreamFailure) {
    do {
      self = try ValueEncoder.encode(encodable)
    } catch EncodingError.invalidValue(_, let context) {
      throw StreamFailure(.badRecord, "cannot encode \(type(of: encodable)): \(context.explanation)")
    } catch {
      throw StreamFailure(error, as: .badRecord)
    }
    guard isSound else { throw defectFailure }
  }

  /// This value as something `Decodable`, made without a trip through JSON text.
  ///
  /// It reads what ``init(encoding:)`` writes, and also takes ISO 8601 text for a `Date`.
  /// - Throws: A ``StreamFailure`` of the kind `invalidDecoding`, which says where the value does not fit.
  public func decoded<Decoded: Decodable>(as type: Decoded.Type = Decoded.self) throws(StreamFailure) -> Decoded {
    do {
      return try ValueDecoder(value: self).decode(type)
    } catch let error as DecodingError {
      throw StreamFailure(.invalidDecoding, "cannot decode \(type): \(error.explanation)", record: self)
    } catch {
      var failure = StreamFailure(error, as: .invalidDecoding)
      failure.record = self
      throw failure
    }
  }
}

extension EncodingError.Context {
  fileprivate var explanation: String { explain(debugDescription, at: codingPath) }
}

extension DecodingError {
  fileprivate var explanation: String {
    switch self {
    case .keyNotFound(let key, let context): explain("'\(key.stringValue)' is missing", at: context.codingPath)
    case .typeMismatch(_, let context), .valueNotFound(_, let context), .dataCorrupted(let context):
      explain(context.debugDescription, at: context.codingPath)
    @unknown default: String(describing: self)
    }
  }
}

private func explain(_ problem: String, at path: [any CodingKey]) -> String {
  let steps = path.enumerated().map { depth, key in
    (key as? AnyKey)?.intValue.map { "[\($0)]" } ?? (depth == 0 ? "" : ".") + key.stringValue
  }
  let place = steps.count > 12 ? steps.prefix(12).joined() + "..." : steps.joined()
  return path.isEmpty ? problem : "at \(place), \(problem)"
}

/// The way down to a part of a value, spelled out only when somebody asks for it.
indirect enum CodingPath {
  case root
  case step(CodingPath, any CodingKey)

  func appending(_ key: some CodingKey) -> CodingPath { .step(self, key) }

  var keys: [any CodingKey] { if case .step(let parent, let key) = self { parent.keys + [key] } else { [] } }
}
