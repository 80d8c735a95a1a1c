import NeapCore

/// Compiles expressions to be evaluated by Lua.
package struct LuaExpressionCompiler: ExpressionCompiler {
  package init() {}

  package func compile(_ source: ExpressionSource, loader: Loader) throws -> any ExpressionCode {
    try LuaExpression(source, policy: loader.policy, functions: loader.registry.hostFunctions)
  }
}
