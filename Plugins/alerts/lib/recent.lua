-- The times of the last few events, in a ring kept in a table of plain data.
local recent = {}

-- Times are doubles here, so two that are a whole period apart may seem a hair less.
local ROUNDING = 5e-7

function recent.add(kept, now, count)
  kept.times, kept.newest = kept.times or {}, (kept.newest or 0) % count + 1
  kept.times[kept.newest] = now
end

--- For how much longer the last period will have held `count` events, or nil if it does not.
function recent.full_for(kept, now, count, seconds)
  local oldest = kept.times and kept.times[kept.newest % count + 1]
  local left = oldest and seconds - (now - oldest)
  if left and left > ROUNDING then return left end
end

return recent
