-- A running count, mean and variance (Welford's method), kept in a table of plain data.
local moments = {}

function moments.add(kept, x)
  local count, mean = (kept.count or 0) + 1, kept.mean or 0.0
  kept.count, kept.mean = count, mean + (x - mean) / count
  kept.squares = (kept.squares or 0.0) + (x - mean) * (x - kept.mean)
end

--- The sample standard deviation, or nil with fewer than two numbers.
function moments.deviation(kept)
  if (kept.count or 0) > 1 then return math.sqrt(kept.squares / (kept.count - 1)) end
end

--- How many deviations `x` lies above the mean so far, or nil before `warmup` numbers. Then adds `x`.
function moments.score(kept, x, warmup)
  local score
  if (kept.count or 0) >= warmup then score = x == kept.mean and 0.0 or (x - kept.mean) / moments.deviation(kept) end
  moments.add(kept, x)
  return score
end

moments.warmup = {
  name = "warmup", type = "integer", default = 10, min = 2, summary = "How many numbers to see before judging one.",
}

return moments
