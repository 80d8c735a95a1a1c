return {
  on_value = function(value, ctx)
    ctx.state.seen = (ctx.state.seen or 0) + 1
    ctx.state.last = value
    ctx.after(3600, "quiet")
  end,
  on_timer = function(_, ctx) return ctx.state.last end,
  on_finish = function(ctx) return ctx.state.seen end,
}
