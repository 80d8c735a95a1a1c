local field = require("lib.field")
local identity = require("lib.identity")
local members = require("lib.members")
local record = require("lib.record")

local math_type, tonumber, type = math.type, tonumber, type

-- A CSV file cannot tell 7 from "7", so here they are the same key. No text of JSON starts with the byte 255.
local function id_of(key)
  if type(key) == "string" then
    local number = tonumber(key)
    return number and math_type(number) == "integer" and tostring(number) == key and number or key
  end
  if math_type(key) == "integer" then return key end
  if key == nil or key == null then return nil end
  if type(key) == "number" and math.abs(key) < 2 ^ 63 then return math.tointeger(key) or neap.json.encode(key) end
  return "\255" .. identity(key)
end

local function indexed(params)
  local rows, key_of, positions, first = params.table, params.tableKey or params.key, {}, nil
  for position = 1, #rows do
    local id = key_of(rows[position])
    if math_type(id) ~= "integer" then id = id_of(id) end
    if id and not positions[id] then positions[id], first = position, first or position end
  end
  if #rows > 0 and not first then error("no row has a key; check 'tableKey'", 0) end
  if first and not params.into then record.require(rows[first]) end
  return positions
end

-- All groups share one index, so it is no part of the state. The first value makes it, since an on_start
-- would keep the script on one machine.
local positions, was_tried

local function prepare(ctx)
  if positions then return end
  field.check(ctx)
  -- pcall does not catch a limit, which costs a value's callback only that value.
  if was_tried then ctx.fail("cannot index the table within the limits; raise --script-timeout or --script-memory") end
  was_tried = true
  local ok, result = pcall(indexed, ctx.params)
  if not ok then ctx.fail("cannot index the table: " .. tostring(result)) end
  positions = result
end

local function joined_as_text(value, row)
  local own = neap.json.encode(value):sub(2, -2)
  local list = { own ~= "" and own or nil }
  for name, text in members.of(neap.json.encode(row)) do
    if value[name] == nil then list[#list + 1] = members.pair(name, text) end
  end
  return members.object(list)
end

local function joined(value, row)
  for name, content in pairs(record.require(row)) do
    if value[name] == nil then
      if members.is_fragile(content) then return joined_as_text(value, row) end
      value[name] = content
    end
  end
  return value
end

return {
  summary = "Joins each record to the first row of a table with the same key; 7 and \"7\" are the same, null is none.",
  stateless = true,
  parameters = {
    { name = "table", type = "data", summary = "A file of rows, such as CSV or JSON Lines." },
    { name = "key", type = "expression", summary = "A record's key." },
    { name = "tableKey", type = "expression", optional = true, summary = "A row's key, if it is found another way." },
    {
      name = "into", type = "string", optional = true,
      summary = "A field for the row. Without it, the record gains those of the row's fields that it lacks.",
    },
    {
      name = "whenMissing", type = "string", default = "keep", choices = { "keep", "drop", "fail" },
      summary = "Whether a record with no row is kept, dropped or a bad record.",
    },
  },
  on_value = function(value, ctx)
    local params = ctx.params
    prepare(ctx)
    local key = params.key(record.require(value))
    local position = positions[id_of(key)]
    if not position and params.whenMissing == "drop" then return end
    if not position and params.whenMissing == "fail" then
      error("the table has no row for the key " .. (key == nil and "nil" or neap.json.encode(key):sub(1, 60)), 0)
    end
    local row = position and params.table[position]
    if params.into then return field.set(value, params.into, row or null) end
    return row and joined(value, row) or value
  end,
}
