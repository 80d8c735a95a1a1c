-- What the operators on lines of text share.
local line = {}

line.of = { name = "of", type = "expression", default = "value", summary = "The text in each value." }

--- The text that the parameter `of` finds in a value.
function line.read(value, ctx)
  local text = ctx.params.of(value)
  if type(text) == "string" then return text end
  local found = text == nil and "nil" or neap.json.encode(text):sub(1, 60)
  error(("expected a line of text, got %s; read the input as lines, or say where it is with 'of'"):format(found), 0)
end

function line.refuse(text, kind)
  error(("not a %s line: %s"):format(kind, neap.json.encode(text:sub(1, 80))), 0)
end

--- Logs write a dash for what they do not know.
function line.known(word) return word == "-" and null or word end

--- Reads the quoted text that starts at `position`, with its escapes as they are. Also gives the position after it.
function line.quoted(text, position)
  if text:sub(position, position) ~= '"' then return nil end
  local at = text:find('["\\]', position + 1)
  while at and text:sub(at, at) == "\\" do at = text:find('["\\]', at + 2) end
  if at then return text:sub(position + 1, at - 1), at + 1 end
end

--- A word as a number if it prints back the same, or is a decimal that loses no digit. 007 and 1e3 stay text.
function line.typed(word)
  local number = tonumber(word)
  if not number or math.abs(number) == math.huge then return word end
  local printed = neap.json.encode(number)
  if printed == word then return number end
  local whole, fraction = word:match("^(%-?%d+)%.(%d+)$")
  if not whole or whole:find("^%-?0.") then return word end
  return (#whole + #fraction <= 15 or word == printed .. ("0"):rep(#word - #printed)) and number or word
end

return line
