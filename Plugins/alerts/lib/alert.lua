--- Moves an alert to "firing" or "resolved" and gives the record that says so, or nil if it is already there.
return function(name, is_firing, value, ctx)
  if is_firing == (ctx.state.is_firing or false) then return nil end
  ctx.state.is_firing = is_firing
  local alert, now = neap.object(), ctx.now()
  alert.alert = name
  alert.state = is_firing and "firing" or "resolved"
  alert.at = math.tointeger(now) or now
  alert.value = value
  return alert
end
