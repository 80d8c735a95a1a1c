local pattern = require("lib.pattern")

-- Each starts at a frontier, so that a long word is tried once rather than from each of its letters.
local KINDS = {
  email = "%f[%w._%%+-][%w._%%+-]+@[%w-]+%.[%w.-]*%w",
  ipv4 = "%f[%d]%d%d?%d?%.%d%d?%d?%.%d%d?%d?%.%d%d?%d?%f[%D]",
  bearer = "%f[%w][Bb]earer +[%w._~+/=-]+",
}

local function compile(ctx)
  local params = ctx.params
  local function texts(name)
    for _, item in ipairs(params[name]) do
      if type(item) ~= "string" then ctx.fail(("'%s' takes texts, not %s"):format(name, neap.json.encode(item))) end
    end
    return ipairs(params[name])
  end
  local rules = { fields = {}, patterns = {}, replacement = params.replacement }
  for _, name in texts("fields") do rules.fields[name:lower()] = true end
  for _, text in texts("patterns") do
    pattern.check(ctx, "patterns", text)
    table.insert(rules.patterns, text)
  end
  for _, kind in ipairs(params.kinds) do table.insert(rules.patterns, KINDS[kind]) end
  if #rules.patterns + #params.fields == 0 then ctx.fail("give 'fields', 'patterns' or 'kinds' to redact") end
  return rules
end

--- Whether a path such as "request.user.name", or any tail of it, is one of the fields.
local function is_secret(path, fields)
  while path and not fields[path] do path = path:match("%.(.*)") end
  return path ~= nil
end

local function redacted(value, path, rules)
  if type(value) == "string" then
    for _, secret in ipairs(rules.patterns) do value = value:gsub(secret, function() return rules.replacement end) end
  elseif value ~= null and type(value) == "table" then
    for key, member in pairs(value) do
      local inner = type(key) == "string" and path .. "." .. key:lower() or path
      local clean = is_secret(inner, rules.fields) and rules.replacement or redacted(member, inner, rules)
      if clean ~= member then value[key] = clean end
    end
  end
  return value
end

-- Made by the first value. An on_start would keep the script on one thread, and on one machine.
local rules

return {
  summary = "Hides secrets at any depth: whole fields by name, and parts of texts by pattern.",
  stateless = true,
  parameters = {
    {
      name = "fields", type = "array", default = neap.array(),
      summary = "Names in any letter case; user.name is a name inside a user.",
    },
    { name = "patterns", type = "array", default = neap.array(), summary = "Lua patterns." },
    {
      name = "kinds", type = "array", default = neap.array(), choices = { "email", "ipv4", "bearer" },
      summary = "Ready-made patterns.",
    },
    { name = "replacement", type = "string", default = "[redacted]", summary = "What takes a secret's place." },
  },
  on_value = function(value, ctx)
    rules = rules or compile(ctx)
    return redacted(value, "", rules)
  end,
}
