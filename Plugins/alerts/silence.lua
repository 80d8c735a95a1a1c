local alert = require("lib.alert")

return {
  summary = "Fires, with the last value, when no other has come for a while, and resolves with the next.",
  parameters = { { name = "seconds", type = "number", min = 0.001, summary = "The silence allowed." } },
  on_start = function(ctx)
    ctx.state.last = null
    ctx.after(ctx.params.seconds, "quiet")
  end,
  on_value = function(value, ctx)
    ctx.state.last = value
    ctx.after(ctx.params.seconds, "quiet")
    return alert("silence", false, value, ctx)
  end,
  on_timer = function(_, ctx) return alert("silence", true, ctx.state.last, ctx) end,
}
