local field = require("lib.field")
local line = require("lib.line")
local pattern = require("lib.pattern")

-- Lines of the stack traces of Java, Python, JavaScript and .NET.
local CONTINUATIONS = {
  "^%s", "^$", "^Caused by:", "^Traceback %(", "^During handling of the above", "^The above exception",
  "^[%w_.$]*Exception$", "^[%w_.$]*Exception:", "^[%w_.$]*Error$", "^[%w_.$]*Error:", "^%a*Error %[ERR_[%w_]+%]:",
}

local TRACEBACK = "Traceback (most recent call last):"

local function continues(text, ctx)
  if ctx.params.start then return not text:find(ctx.params.start) end
  if text:find("^%S") then
    -- A Python traceback ends with its first unindented line, whatever that looks like.
    local ends_traceback = ctx.state.in_traceback
    ctx.state.in_traceback = text:find("^Traceback %(") ~= nil or text:sub(-#TRACEBACK) == TRACEBACK
    if ends_traceback then return true end
  end
  for _, continuation in ipairs(CONTINUATIONS) do
    if text:find(continuation) then return true end
  end
  return false
end

local function check(ctx)
  field.check(ctx)
  if ctx.params.start then pattern.check(ctx, "start", ctx.params.start) end
  ctx.state.start = ctx.params.start
end

local function flush(ctx)
  local lines, first = ctx.state.lines, ctx.state.first
  ctx.state.lines, ctx.state.first = nil, nil
  if lines then return field.deliver(table.concat(lines, "\n"), first, ctx) end
end

return {
  summary = "Joins the lines of a stack trace to the line before them. With into, the first line's record is kept.",
  parameters = {
    {
      name = "start", type = "string", optional = true,
      summary = "A Lua pattern that only an entry's first line matches, in place of knowing traces by their look.",
    },
    { name = "seconds", type = "number", default = 1, min = 0.001, summary = "How long to wait for another line." },
    { name = "count", type = "integer", default = 1000, min = 1, summary = "The most lines in one entry." },
    line.of,
    field.into,
  },
  on_start = check,
  on_value = function(value, ctx)
    local text, state = line.read(value, ctx), ctx.state
    -- A reload may change `start` under a kept state.
    if state.start ~= ctx.params.start then check(ctx) end
    -- A record that cannot take the result is refused now, before it can take an entry with it.
    local first = ctx.params.into and field.deliver(text, value, ctx)
    ctx.after(ctx.params.seconds, "flush")
    if continues(text, ctx) and state.lines and #state.lines < ctx.params.count then
      state.lines[#state.lines + 1] = text
      return
    end
    local entry = flush(ctx)
    state.lines, state.first = { text }, first
    return entry
  end,
  on_timer = function(_, ctx) return flush(ctx) end,
  on_finish = flush,
}
