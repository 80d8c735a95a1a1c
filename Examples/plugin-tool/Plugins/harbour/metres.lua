local per_metre = { m = 1, cm = 100 }

return {
  summary = "Reads a length such as '250 cm' as metres.",
  stateless = true,
  on_value = function(line)
    local amount, unit = line:match("^([%d.]+) (%a+)$")
    assert(per_metre[unit], "no length in '" .. line .. "'")
    return tonumber(amount) / per_metre[unit]
  end,
}
