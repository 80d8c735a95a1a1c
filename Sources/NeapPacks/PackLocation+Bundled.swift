import CNeapBundled
import NeapSystem

extension PackLocation {
  /// The folder Plugins, as it was compiled into the library.
  package static let bundled: PackLocation = {
    var files: [String: [UInt8]] = [:]
    while let file = neap_bundled_file_at(files.count)?.pointee {
      files["(bundled)/" + String(cString: file.path)] = Array(
        UnsafeBufferPointer(start: file.text, count: strlen(file.text)))
    }
    return PackLocation("(bundled)", memory: files)
  }()
}
