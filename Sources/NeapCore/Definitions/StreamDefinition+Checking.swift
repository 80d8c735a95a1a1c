extension StreamDefinition {
  /// All that is wrong with the definition in a file, or with each in an array of them unless one is picked.
  package static func problems(inFileAt path: String, options: LoadOptions) -> [DefinitionError.Problem] {
    let file = File(named: path, policy: options.policy)
    do {
      let whole = try Located(contentsOf: file)
      let checksEach = options.picks.isEmpty && Loader.holdsDefinitions(whole.raw)
      return try (checksEach ? whole.elements() : [whole]).flatMap { one in
        do throws(DefinitionError) {
          _ = try StreamDefinition(one, identity: file.identity, options: options)
          return [DefinitionError.Problem]()
        } catch {
          return error.problems
        }
      }
    } catch {
      return DefinitionError(error).problems
    }
  }
}
