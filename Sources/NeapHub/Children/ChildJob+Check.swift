import NeapCore
import NeapPacks

extension ChildJob {
  /// Loads a bundle, which runs the top level of its scripts, and gives its problems.
  ///
  /// Loading reads no data and makes no request. Whether those are allowed is for each client to say.
  static let check = ChildJob(name: "check") { input in
    let options = LoadOptions(registry: Hub.registry, policy: .trusted)
    return Value(try DefinitionBundle(json: input).problems(options: options).map(\.json))
  }
}
