-- Fields named with dots, such as "user.name".
local field = {}

field.into = { name = "into", type = "string", optional = true, summary = "A field for the result; keeps the rest." }

--- Fails the stream if the name, by default the one in `into`, names no field.
function field.check(ctx, name)
  name = name or ctx.params.into
  if name and not name:find("[^.]") then ctx.fail(("a field's name cannot be '%s'"):format(name)) end
end

--- Sets a field of a record, making its parents, and returns the record.
function field.set(record, name, result)
  local parent, key = nil, nil
  for part in name:gmatch("[^.]+") do
    if parent and neap.coalesce(parent[key], null) == null then parent[key] = neap.object() end
    if parent then parent = parent[key] else parent = record end
    if parent == null or type(parent) ~= "table" or parent[1] ~= nil then
      error(("cannot set the field '%s' of %s"):format(name, neap.json.encode(parent):sub(1, 60)), 0)
    end
    key = part
  end
  parent[key] = result
  return record
end

--- What an operator emits: its result, or the record with the result in the field that `into` names.
function field.deliver(result, record, ctx)
  local into = ctx.params.into
  if not into then return result end
  field.check(ctx, into)
  return field.set(record, into, result)
end

return field
