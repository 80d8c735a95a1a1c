import NeapCore

/// Sends each expression to what evaluates it best: the playground's dialect, plain Swift, or Lua.
package struct ExpressionDispatcher: ExpressionCompiler {
  private let lua: any ExpressionCompiler

  package init(lua: any ExpressionCompiler) { self.lua = lua }

  package func compile(_ source: ExpressionSource, loader: Loader) throws -> any ExpressionCode {
    let bare = Token.all(in: source.text, withComments: false)
    if bare.contains(.placeholder), let found = try? PlaygroundExpression(bare, isFold: source.isFold) { return found }
    let tokens = Token.all(in: source.text)
    if tokens.contains(.placeholder) { return try PlaygroundExpression(tokens, isFold: source.isFold) }
    let general = try lua.compile(source, loader: loader)
    guard source.specialParams.isEmpty else { return general }
    return TermParser.parse(tokens, in: .lua).flatMap { Shortcut($0, params: source.params, general: general) }
      ?? general
  }
}
