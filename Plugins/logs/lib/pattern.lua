-- Lua finds the fault in a pattern only when a text matches as far as the fault.
local pattern = {}

--- The position after the character, class or set at `at`; nil for a capture's marks and for what is malformed.
local function after_item(text, at)
  local inside = text:match("^%[%^?()", at) or text:match("^%%f%[%^?()", at)
  if not inside then
    return text:match("^%%b..()", at) or text:match("^%%[^bf%d]()", at) or text:match("^[^%%()]()", at)
  end
  repeat inside = text:match("^%%?.()", inside) until not inside or text:sub(inside, inside) == "]"
  return inside and inside + 1
end

--- Fails the stream if the pattern is malformed. With each sound item made optional, the empty text reaches its end.
function pattern.check(ctx, name, text)
  local parts, at = {}, 1
  while at <= #text do
    local after = after_item(text, at)
    parts[#parts + 1] = after and "x?" or text:match("^%%%d", at) or text:match("^[()]", at) or text:sub(at)
    at = after or at + #parts[#parts]
  end
  local ok, problem = pcall(string.match, "", table.concat(parts))
  if not ok then ctx.fail(("'%s' in '%s' is not a Lua pattern: %s"):format(text, name, problem)) end
end

return pattern
