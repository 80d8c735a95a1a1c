local identity = require("lib.identity")

return {
  summary = "Lets a key through once, and drops its repeats until a time has passed.",
  parameters = {
    { name = "seconds", type = "number", min = 0.001, summary = "How long a key is remembered after it passed." },
    { name = "key", type = "expression", default = "value", summary = "What makes two values the same." },
  },
  on_value = function(value, ctx)
    local id = identity(ctx.params.key(value))
    if #id > 64 then id = neap.sha256(id) end
    if ctx.state[id] then return end
    ctx.state[id] = true
    ctx.after(ctx.params.seconds, id)
    return value
  end,
  on_timer = function(id, ctx) ctx.state[id] = nil end,
}
