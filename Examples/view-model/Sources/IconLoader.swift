import Foundation
import Synchronization

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Downloads icons and keeps them. It has callbacks, as older code does, and knows nothing of Neap.
final class IconLoader: Sendable {
  private let cache = Mutex<[URL: String]>([:])

  func load(_ url: URL, completion: @escaping @Sendable (Result<String, any Error>) -> Void) {
    if let icon = cache.withLock({ $0[url] }) { return completion(.success(icon)) }
    let download = URLSession.shared.dataTask(with: url) { [self] data, response, error in
      guard let data, (response as? HTTPURLResponse)?.statusCode == 200 else {
        return completion(.failure(error ?? URLError(.badServerResponse)))
      }
      let icon = String(decoding: data, as: UTF8.self).trimmingCharacters(in: .newlines)
      cache.withLock { $0[url] = icon }
      completion(.success(icon))
    }
    download.resume()
  }
}
