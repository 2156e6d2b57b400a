-- Characters with a controller, gaits and feet on level ground. Each changes its course every two seconds, so that
-- they walk, run, turn and stop.
local mr = require "moonrig"

local COUNT, ROW, SPEEDS = 1000, 40, { 1.3, 3.5, 1.1, 0, 1.5 }
local heroes = {}
for index = 1, COUNT do
  local position = mr.vec3(index % ROW, 0, index // ROW) * 30
  heroes[index] = mr.character("hero" .. index, { position = position, controller = {}, springs = false })
  heroes[index]:layer("body", { gaits = { "idle", "walk", "run" } })
  heroes[index]:feet("feet", {})
end

local tick = 0
function mr.update()
  for index = tick % 120 + 1, COUNT, 120 do
    local leg = index + tick // 120
    heroes[index]:steer(mr.vec3(math.sin(2.4 * leg), 0, math.cos(2.4 * leg)) * SPEEDS[leg % #SPEEDS + 1])
  end
  tick = tick + 1
end
