return {
  summary = "Emits each record at which a number turns from rising to falling, or back.",
  parameters = { { name = "of", type = "expression", default = "value", summary = "The number." } },
  on_value = function(record, ctx)
    local last, was_rising = ctx.state.last, ctx.state.rising
    ctx.state.last = record
    if not last then return end
    ctx.state.rising = ctx.params.of(record) > ctx.params.of(last)
    if was_rising ~= nil and was_rising ~= ctx.state.rising then
      last.turn = was_rising and "high" or "low"
      return last
    end
  end,
}
