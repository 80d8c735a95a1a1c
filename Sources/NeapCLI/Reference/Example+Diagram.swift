import Neap
import NeapDiagram

extension Example {
  /// Its marble diagram as text, or nil if it needs more than its own files and values.
  func diagram(asSource: Bool) -> String? {
    let folder = Folder(confinedTo: "", memory: files.mapValues { Array($0.utf8) }, resources: Resources())
    var options = RunOptions(clock: .virtual)
    guard
      let plan = try? StreamDefinition(
        text: Array(definition(asSource: asSource).utf8), name: nil, folder: folder,
        options: LoadOptions(registry: .standard)
      ).plan()
    else { return nil }
    if case .input(let name) = plan.source?.supply { options.inputs[name] = SourceRecipe { ArraySource(input) } }
    let diagram = try? Diagram(running: plan, options: options, extent: .init(limit: 20))
    return diagram.map { String($0.text(columns: 100).dropLast()) }
  }
}
