import NeapCore
import NeapSystem

enum Input: Sendable {
  /// `-` is standard input.
  case path(String)
  case memory(name: String, bytes: [UInt8], step: Int = blockSize)

  var path: String {
    switch self {
    case .path(let path), .memory(let path, _, _): path
    }
  }
}

/// What reading has to offer.
enum Offer {
  case batch(Batch)
  /// Nothing until this pipe can be read or, without one, for a little while.
  case waiting(DescriptorStream?)
  case finished
}

/// Goes through the inputs in order, cutting them into batches. One thread at a time uses it.
final class InputReader {
  private let inputs: [Input]
  private let options: ReadingOptions
  private let progress: ReadProgress?
  private var index = 0
  private var current: (file: OpenFile, stream: any ByteStream)?
  /// What a followed file was rotated into and has yet to be read, oldest first.
  private var rotated: [DescriptorStream] = []
  /// The current file is one of those.
  private var isRotated = false
  private var warnings: [String] = []
  private var isAwaitingFile = false

  init(_ inputs: [Input], options: ReadingOptions, progress: ReadProgress?) {
    (self.inputs, self.options, self.progress) = (inputs, options, progress)
    startProgress()
  }

  /// A failure comes as the last batch.
  func next() -> Offer {
    do {
      return try read()
    } catch {
      (index, current) = (inputs.count, nil)
      return .batch(Batch(name: "", failure: StreamFailure(error, as: .file)))
    }
  }

  private func read() throws -> Offer {
    while index < inputs.count {
      if current == nil { try openNext() }
      if !warnings.isEmpty {
        defer { warnings = [] }
        return .batch(Batch(name: inputs[index].path, warnings: warnings))
      }
      guard let (file, stream) = current else { return .waiting(nil) }
      if let batch = try file.cut() { return .batch(batch) }
      let before = file.window.arrival
      if before == .end {
        finish(stream)
      } else if try file.window.fill() == .waiting, before == .waiting, file.window.failure == nil {
        return .waiting(stream as? DescriptorStream)
      }
    }
    return .finished
  }

  private func finish(_ stream: any ByteStream) {
    current = nil
    if let followed = stream as? FollowedStream {
      if followed.wasTruncated { warnings.append("the file was truncated, so it is read from its start") }
      rotated = followed.successors
    } else if !isRotated {
      index += 1
    }
  }

  private func openNext() throws {
    isRotated = !rotated.isEmpty
    if isRotated { return start(rotated.removeFirst()) }
    do {
      try openInput()
      isAwaitingFile = false
    } catch {
      guard error.code == ENOENT, options.follows else { throw error }
      if !isAwaitingFile { warnings.append("there is no such file yet; waiting for it") }
      isAwaitingFile = true
    }
  }

  private func openInput() throws(SystemError) {
    switch inputs[index] {
    case .memory(let name, let bytes, let step): start(MemoryStream(bytes, step: step), name: name, inode: nil)
    case .path(let path):
      let stream = try DescriptorStream(path: path)
      start(stream, follows: options.follows && stream.isRegular && path != "-")
    }
  }

  private func start(_ file: DescriptorStream, follows: Bool = false) {
    file.progress = progress
    let stream: any ByteStream = follows ? FollowedStream(file, path: inputs[index].path) : file
    start(stream, name: file.name, inode: file.isRegular ? file.status?.inode : nil)
  }

  private func start(_ stream: any ByteStream, name: String, inode: Int?) {
    let window = TextWindow(stream, name: name, encoding: options.encoding)
    current = (OpenFile(window, index: index, path: inputs[index].path, inode: inode, options: options), stream)
  }

  private func startProgress() {
    guard let progress, !options.follows else { return }
    let sizes = inputs.map { FileStatus(input: $0.path).flatMap { $0.isRegular ? $0.size : nil } }
    let known = sizes.map { $0 ?? 0 }
    progress.start(at: known[..<index].reduce(0, +), of: sizes.contains(nil) ? nil : known.reduce(0, +))
  }
}

extension InputReader {
  /// Goes to a saved position. What comes from a pipe is new, so it is read from its start.
  ///
  /// - Throws: If the file is no longer the one that was being read, unless it is followed.
  func resume(at position: ReadingPosition) throws {
    guard position.index < inputs.count else {
      throw StreamFailure(.file, "the saved position is in input \(position.index + 1), and there are fewer inputs")
    }
    index = position.index
    startProgress()
    let path = inputs[index].path
    if case .path = inputs[index], position.inode == nil { return }
    try openNext()
    if let pipe = current?.stream as? DescriptorStream, !pipe.isRegular { return }
    if try current?.file.resume(at: position) == true { return }
    guard options.follows, path != "-" else {
      let name = current?.file.window.name ?? path
      let fix = "put that file back, or remove the checkpoint to start again"
      throw StreamFailure(.file, "\(name) is no longer the file that was being read; \(fix)")
    }
    if resumeInRotatedFile(at: position) { return }
    current = nil
    warnings.append("the file was replaced and the old one is not beside it, so it is read from its start")
  }

  private func resumeInRotatedFile(at position: ReadingPosition) -> Bool {
    for candidate in Rotations(of: inputs[index].path).candidates(inode: position.inode) {
      // Its writer may not have moved on yet, so it is followed like any file that has been renamed.
      start(candidate, follows: true)
      if (try? current?.file.resume(at: position)) == true { return true }
    }
    return false
  }
}
