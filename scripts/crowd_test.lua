local mr = require "moonrig"

mr.test("the near ones chase the player, and the rest wander or idle, out of step", { rate = 15 }, function()
  mr.load("crowd.lua")
  mr.wait(1.4)
  local chaser, walking, idle, phases = mr.find("walker21"), 0, 0, {}
  mr.expect(chaser.velocity:dot(-chaser.position:normalized())):above(0)
  for index = 900, 1000 do
    local walker = mr.find("walker" .. index)
    walking, idle = walking + (walker.params.speed > 0.5 and 1 or 0), idle + (walker.params.speed == 0 and 1 or 0)
    phases[math.floor(10 * walker:status("body").phase) + 1] = true
  end
  mr.expect(math.min(walking, idle)):above(15)
  mr.expect(#phases):equals(10)
end)
