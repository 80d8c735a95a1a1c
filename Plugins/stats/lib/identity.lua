--- A text that two values share exactly when they are equal: 1 and 1.0, or objects in any key order.
local function identity(value)
  if value == nil or value == null then return "null" end
  if type(value) == "string" then return #value .. '"' .. value end
  if type(value) == "number" then return ("%q"):format(math.tointeger(value) or value) end
  if type(value) ~= "table" or next(value) == nil then return neap.json.encode(value) end
  local members = {}
  for key, member in pairs(value) do members[#members + 1] = identity(key) .. ":" .. identity(member) end
  table.sort(members)
  return "{" .. table.concat(members, ",") .. "}"
end

return identity
