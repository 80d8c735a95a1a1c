extension Loader {
  /// The scope inside a definition: the one around it, with its own `onError` and `parameters`.
  func scope(of whole: Located, _ fields: [String: Located]) -> Scope {
    var scope = whole.scope
    if let rule = fields["onError"] {
      scope.skips = attempt(at: rule) { try rule.choice(among: ["fail", "skip"]) == "skip" }
    }
    guard let list = fields["parameters"], let declarations = attempt(at: list, { try ParameterDeclaration.list(list) })
    else { return scope }
    declaredParameters += declarations
    var bindings = scope.bindings.byName
    var arguments = scope.bindings.arguments
    for (declaration, place) in zip(declarations, (try? list.elements()) ?? []) where bindings[declaration.name] == nil
    {
      let name = declaration.name
      let supplied =
        context.options.parameters[name] ?? context.options.parameterTexts[name].map(declaration.value(fromText:))
      var located = supplied.map(place.replacing) ?? declaration.defaultLocation
      located?.path = "parameters.\(name)"
      bindings[name] = declaration.isRequired ? .pending : .absent
      if let located, !located.raw.isNull || declaration.kind == .any {
        let entry = attempt(at: located) { try self.entry(for: declaration, located) }
        bindings[name] = entry == nil ? .pending : .given(located)
        if let entry { arguments.entries.append(entry) }
      } else if declaration.isRequired {
        omissions +=
          place.error("the parameter '\(name)' is required", fix: "set it; the command takes --param \(name)=VALUE")
          .problems
      }
    }
    scope.bindings = Scope.Bindings(bindings, arguments: arguments)
    return scope
  }

  func checkSuppliedParameters(at whole: Located) {
    let declared = declaredParameters.map(\.name)
    for name in Set(context.options.parameters.keys).union(context.options.parameterTexts.keys).sorted()
    where !declared.contains(name) {
      let otherwise = declared.isEmpty ? "declare it in 'parameters'" : nil
      note(whole.unknown("parameter", name, among: declared, otherwise: otherwise).problems)
    }
  }
}
