-- Reading records, and giving their fields new names.
local record = {}

function record.require(value)
  if value ~= null and type(value) == "table" and value[1] == nil then return value end
  error("expected an object, got " .. neap.json.encode(value):sub(1, 60), 0)
end

--- The parents and the key of the field that `field.set` sets for a name.
function record.place(name) return name:match("^(.-)%.?([^.]+)%.*$") end

--- The object that holds a field named with dots, the field's key in it, and its parents; nil if one is missing.
function record.holder(value, name)
  local parents, key = name:match("^(.*)%.([^.]*)$")
  if not parents or value[name] ~= nil then return value, name, "" end
  for part in parents:gmatch("[^.]+") do
    value = value[part]
    if value == null or type(value) ~= "table" then return nil end
  end
  return value, key, parents
end

return record
