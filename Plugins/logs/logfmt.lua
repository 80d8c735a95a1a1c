local field = require("lib.field")
local line = require("lib.line")

local BOOLEANS = { ["true"] = true, ["false"] = false }

-- The escapes are JSON's. A writer that knows none, and quotes a Windows path, is taken at its word.
local function unescaped(text)
  if not text:find("\\", 1, true) then return text end
  local ok, plain = pcall(neap.json.decode, '"' .. text .. '"')
  return ok and plain or text
end

--- Reads what follows an equals sign, and gives the position after it.
local function content(text, position, infer)
  if text:sub(position, position) == '"' then
    local quoted, after = line.quoted(text, position)
    return unescaped(quoted or line.refuse(text, "logfmt")), after
  end
  local word, after = text:match("^(%S*)()", position)
  if not infer then return word, after end
  if BOOLEANS[word] ~= nil then return BOOLEANS[word], after end
  return line.typed(word), after
end

local function parse(text, infer)
  local record, position = neap.object(), text:find("%S")
  if position and not text:find("=", 1, true) then line.refuse(text, "logfmt") end
  while position do
    local key, equals, after = text:match('^([^%s="]+)(=?)()', position)
    if not key then line.refuse(text, "logfmt") end
    if equals == "" then record[key] = true else record[key], after = content(text, after, infer) end
    position = text:find("%S", after)
  end
  return record
end

return {
  summary = "Parses a line of key=value pairs. A key alone is true.",
  stateless = true,
  parameters = {
    line.of,
    { name = "infer", type = "boolean", default = true, summary = "Whether to read unquoted numbers and booleans." },
    field.into,
  },
  on_value = function(value, ctx) return field.deliver(parse(line.read(value, ctx), ctx.params.infer), value, ctx) end,
}
