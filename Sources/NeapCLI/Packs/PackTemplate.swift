import Neap

/// The files that `neap pack new` writes. The name must be a valid one.
func packTemplate(named name: String) -> [String: [UInt8]] {
  let texts = [
    Pack.manifestName: """
    {
      "name": "\(name)",
      "version": "0.1.0",
      "description": "Say here what the pack is for.",
      "operators": {
        "scale": "scale.lua"
      }
    }
    """,
    "scale.lua": """
    ---@type neap.Operator
    return {
      summary = "Multiplies each number.",
      parameters = {
        { name = "factor", type = "number", default = 2, summary = "What to multiply by." },
        { name = "of", type = "expression", default = "value", summary = "The number in each value." },
      },
      on_value = function(value, ctx)
        return ctx.params.of(value) * ctx.params.factor
      end,
    }
    """,
    "tests/scale.test.json": """
    [
      {
        "name": "multiplies by the factor",
        "operators": [{"\(name).scale": {"factor": 3}}],
        "input": [1, 2],
        "expect": [3, 6]
      }
    ]
    """,
    ".luarc.json": """
    {
      "runtime.version": "Lua 5.4",
      "runtime.builtin": {"coroutine": "disable", "debug": "disable", "io": "disable", "os": "disable"}
    }
    """,
  ]
  var files = texts.mapValues { Array(($0 + "\n").utf8) }
  files["neap.d.lua"] = PackLocation.bundled.memory?[PackLocation.bundled.appending("neap.d.lua").path]
  return files
}
