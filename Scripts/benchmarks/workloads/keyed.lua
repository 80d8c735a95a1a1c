return function(request, ctx)
  local account = request.client.account
  request.running = (ctx.state[account] or 0) + request.size
  ctx.state[account] = request.running
  return request
end
