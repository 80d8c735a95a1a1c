local members = require("lib.members")
local record = require("lib.record")

return {
  summary = "Brings nested fields to the top, under joined names. Empty objects and arrays stay as they are.",
  stateless = true,
  parameters = {
    { name = "separator", type = "string", default = ".", summary = "What joins the names." },
    { name = "arrays", type = "boolean", default = true, summary = "Whether to open arrays too, counting from 1." },
  },
  on_value = function(value, ctx)
    local opens, list, seen = ctx.params.arrays and "^[{[].." or "^{..", {}, {}
    local function add(prefix, text)
      for key, member in members.of(text) do
        local name = prefix .. key
        if member:find(opens) then
          add(name .. ctx.params.separator, member)
        elseif seen[name] then
          error(("two fields would be named '%s'; choose another 'separator'"):format(name), 0)
        else
          seen[name], list[#list + 1] = true, members.pair(name, member)
        end
      end
    end
    add("", neap.json.encode(record.require(value)))
    return members.object(list)
  end,
}
