// `Notification` needs all of Foundation, which is why this is not part of `Neap`.
import Foundation
import Neap

extension StreamInput {
  /// A value for each notification of a name that is posted from the moment of subscription. It never finishes.
  ///
  /// - Parameters:
  ///   - name: Which notifications.
  ///   - center: Where they are posted. It is observed until the run is over.
  ///   - transform: Gives the value, or nil to pass over the notification. It is called on the thread that posts.
  public static func notifications<Element: Encodable & SendableMetatype>(
    named name: Notification.Name, center: NotificationCenter = .default,
    _ transform: @escaping @Sendable (Notification) -> Element?
  ) -> StreamInput {
    .pushed { mailbox in
      nonisolated(unsafe) let observer = center.addObserver(forName: name, object: nil, queue: nil) { notification in
        if let element = transform(notification) { mailbox.post(encoding: element) }
      }
      return { center.removeObserver(observer) }
    }
  }
}
