local field = require("lib.field")
local members = require("lib.members")
local record = require("lib.record")

local function renamed(value, names)
  local taken, list = {}, {}
  for _, new in pairs(names) do taken[new] = true end
  for key, text in members.of(neap.json.encode(value)) do
    if names[key] or not taken[key] then list[#list + 1] = members.pair(names[key] or key, text) end
  end
  return members.object(list)
end

return {
  summary = "Renames fields where they stand; a name with dots moves one into or out of a nested object.",
  stateless = true,
  parameters = {
    { name = "fields", type = "object", summary = "Old names and their new ones. A missing field is passed over." },
  },
  on_value = function(value, ctx)
    local in_place, moves = {}, {}
    for old, new in pairs(ctx.params.fields) do
      if type(new) ~= "string" then return ctx.fail(("the new name of '%s' must be a text"):format(old)) end
      local holder, key = record.holder(record.require(value), old)
      if holder and holder[key] ~= nil then
        if key == old and not new:find(".", 1, true) then
          in_place[old] = new
        else
          moves[#moves + 1] = { name = new, content = holder[key] }
          holder[key] = nil
        end
      end
    end
    if next(in_place) then value = renamed(value, in_place) end
    for _, move in ipairs(moves) do field.set(value, move.name, move.content) end
    return value
  end,
}
