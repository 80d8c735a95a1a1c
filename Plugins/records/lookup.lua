local field = require("lib.field")
local identity = require("lib.identity")
local record = require("lib.record")

-- A CSV file cannot tell 7 from "7", so here they are the same key.
local function id_of(key)
  if key == nil or key == null then return nil end
  local is_exact = type(key) == "number" and math.abs(key) < 2 ^ 63
  return identity(is_exact and neap.json.encode(math.tointeger(key) or key) or key)
end

local function indexed(rows, key_of)
  local positions = {}
  for position, row in ipairs(rows) do
    local id = id_of(key_of(row))
    if id and not positions[id] then positions[id] = position end
  end
  if #rows > 0 and not next(positions) then error("no row of the table has a key; check 'tableKey'", 0) end
  return positions
end

-- All groups share one index, and it is made again after a restore, so it is no part of the state.
local positions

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
    positions = positions or indexed(params.table, params.tableKey or params.key)
    local key = params.key(record.require(value))
    local position = positions[id_of(key)]
    if not position and params.whenMissing == "drop" then return end
    if not position and params.whenMissing == "fail" then
      error("the table has no row for the key " .. (key == nil and "nil" or neap.json.encode(key):sub(1, 60)), 0)
    end
    local row = position and params.table[position]
    if params.into then return field.set(value, params.into, row or null) end
    for name, content in pairs(row and record.require(row) or {}) do
      if value[name] == nil then value[name] = content end
    end
    return value
  end,
}
