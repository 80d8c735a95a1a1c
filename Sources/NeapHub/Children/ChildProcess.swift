import NeapSystem

/// Another process of this program, which is killed when this goes.
final class ChildProcess {
  enum Excess: Error {
    case time, output
  }

  private let id: pid_t
  /// Its standard input and output.
  private let socket: Int32
  private let deadline: Int64

  #if os(Linux)
    private static let program = "/proc/self/exe"
    private static let socketType = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)
    private static func noActions() -> posix_spawn_file_actions_t { posix_spawn_file_actions_t() }
  #else
    private static let program = CommandLine.arguments[0]
    private static let socketType = SOCK_STREAM
    private static func noActions() -> posix_spawn_file_actions_t? { nil }
  #endif

  /// It is given nothing of the environment but where libraries and time zones are.
  init(arguments: [String], seconds: Int) throws {
    var ends: [Int32] = [0, 0]
    guard socketpair(AF_UNIX, Self.socketType, 0, &ends) == 0 else { throw SystemError("cannot start a child process") }
    defer { close(ends[1]) }
    var actions = Self.noActions()
    posix_spawn_file_actions_init(&actions)
    defer { posix_spawn_file_actions_destroy(&actions) }
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO)
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0)
    let words = (["neap-hub"] + arguments).map { strdup($0) }
    let settings = ["LD_LIBRARY_PATH", "TZDIR"].compactMap { name in environment(name).map { strdup("\(name)=\($0)") } }
    defer { for text in words + settings { free(text) } }
    var id: pid_t = 0
    let status = posix_spawnp(&id, Self.program, &actions, nil, words + [nil], settings + [nil])
    guard status == 0 else {
      close(ends[0])
      throw SystemError("cannot start a child process", code: status)
    }
    (self.id, socket, deadline) = (id, ends[0], SystemClock.monotonic + Int64(seconds) * 1_000_000_000)
  }

  deinit {
    close(socket)
    kill(id, SIGKILL)
    while waitpid(id, nil, 0) < 0 && errno == EINTR {}
  }

  /// Sends all of its input, and gives what it has written by the time that it ends.
  func exchange(_ input: UnsafeBufferPointer<UInt8>, limit: Int) throws(Excess) -> [UInt8] {
    var rest = UnsafeRawBufferPointer(input)
    while !rest.isEmpty {
      try wait(for: POLLOUT)
      let count = send(socket, rest.baseAddress, rest.count, Int32(MSG_DONTWAIT))
      if count < 0 && errno != EAGAIN { break }
      rest = UnsafeRawBufferPointer(rebasing: rest.dropFirst(max(count, 0)))
    }
    shutdown(socket, Int32(SHUT_WR))
    var output: [UInt8] = []
    var block = [UInt8](repeating: 0, count: 65_536)
    while output.count <= limit {
      try wait(for: POLLIN)
      let count = read(socket, &block, block.count)
      guard count > 0 else { return output }
      output += block[..<count]
    }
    throw .output
  }

  private func wait(for event: Int32) throws(Excess) {
    var watch = pollfd(fd: socket, events: Int16(event), revents: 0)
    while case let left = deadline - SystemClock.monotonic, left > 0 {
      if poll(&watch, 1, Int32(left / 1_000_000) + 1) > 0 { return }
    }
    throw .time
  }
}
