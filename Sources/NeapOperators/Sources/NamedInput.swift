import NeapCore

enum NamedInput {
  static let name = Parameter<String>("name", summary: "The name that the caller gives it.")

  static let spec = SourceSpec(
    name: "input", summary: "An input that the caller supplies by name.",
    details: "The command takes it as `--input NAME=FILE`.", parameters: [name],
    example: Example(#"{"input": "orders"}"#, from: "[1, 2]", to: "[1, 2]")
  ) { site in
    guard !site.arguments[name].isEmpty else { throw site.arguments.problem(with: name, "is empty") }
    return .input(site.arguments[name])
  }
}
