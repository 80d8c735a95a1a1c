local alert = require("lib.alert")
local recent = require("lib.recent")

return {
  summary = "Fires when so many values come within a period, and resolves when the last period has held fewer.",
  parameters = {
    { name = "count", type = "integer", min = 1, summary = "How many values make a burst." },
    { name = "seconds", type = "number", default = 60, min = 0.001, summary = "The period, which slides." },
  },
  on_value = function(value, ctx)
    recent.add(ctx.state, ctx.now(), ctx.params.count)
    local left = recent.full_for(ctx.state, ctx.now(), ctx.params.count, ctx.params.seconds)
    if not left then return end
    ctx.state.last = value
    ctx.after(left, "over")
    return alert("burst", true, value, ctx)
  end,
  on_timer = function(_, ctx) return alert("burst", false, ctx.state.last, ctx) end,
}
