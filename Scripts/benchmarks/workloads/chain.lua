-- What chain.json does, with one Lua call for each of its expressions and no engine.
local function times(n) return n * 5 end
local function odd(n) return n % 2 == 1 end
local function plus(a, b) return a + b end

local scanned, reduced = 0, 0
for i = 1, 5000000 do
  local n = times(i)
  if odd(n) then
    scanned = plus(scanned, n)
    reduced = plus(reduced, scanned % 11)
  end
end
print(reduced)
