import NeapCore
import NeapLua
import NeapOperators

extension Registry {
  /// The built-in operators and sources, Lua, and the bundled packs.
  public static let standard: Registry = {
    var registry = Registry()
    registry.registerBuiltIns()
    registry.registerLua()
    return registry
  }()
}
