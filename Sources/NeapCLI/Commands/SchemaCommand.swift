import Neap
import NeapCommandLine
import NeapIO
import NeapSystem

enum SchemaCommand {
  static let command = Command(
    "schema", summary: "Prints the JSON Schema of definitions, with the operators of every pack within reach.",
    flags: Loading.registryFlags
  ) { invocation in
    if let word = invocation.operands.first { throw UsageError("schema has no use for '\(word)'") }
    let options = try Loading.options(invocation)
    let catalogue = Catalogue(options)
    var operators = options.registry.specs
    for name in catalogue.packOperatorNames where options.registry.operators[name] == nil {
      if let spec = try? catalogue.loader.operatorSpec(named: name) {
        operators.append(spec)
      } else {
        Terminal.standardError.report(
          LogMessage("it is left out; run 'neap operators \(name)' to see why", from: name, isWarning: true))
      }
    }
    let schema = DefinitionSchema(operators: operators, sources: options.registry.sourceSpecs)
    let writer = RecordWriter(format: .jsonl, descriptor: STDOUT_FILENO, name: "standard output")
    try writer.write(schema.json)
    try writer.finish()
    return .success
  }
}
