extension StreamDefinition {
  /// Loads the definition in a file, or each in an array of them unless one is picked.
  package static func each(in file: File, options: LoadOptions) throws -> [Result<StreamDefinition, DefinitionError>] {
    let whole = try Located(contentsOf: file)
    let loadsEach = options.picks.isEmpty && Loader.holdsDefinitions(whole.raw)
    return try (loadsEach ? whole.elements() : [whole]).map { one in
      Result { () throws(DefinitionError) in try StreamDefinition(one, identity: file.identity, options: options) }
    }
  }

  /// All that is wrong with those definitions.
  package static func problems(inFileAt path: String, options: LoadOptions) -> [DefinitionError.Problem] {
    problems(in: File(named: path, policy: options.policy), options: options)
  }

  package static func problems(in file: File, options: LoadOptions) -> [DefinitionError.Problem] {
    do {
      return try each(in: file, options: options).flatMap { result in
        guard case .failure(let error) = result else { return [DefinitionError.Problem]() }
        return error.problems
      }
    } catch {
      return DefinitionError(error).problems
    }
  }
}
