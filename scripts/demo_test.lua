local mr = require "moonrig"

local function demo()
  mr.load("demo.lua")
  return mr.find("hero")
end

mr.test("walks, runs, turns and stops", function()
  local hero = demo()
  mr.input.hold("w")
  mr.wait(0.5)
  mr.expect({ hero:state("body"), hero.params.speed }):equals { "move", 1.4 }
  mr.input.hold("shift")
  mr.input.hold("a")
  mr.wait(0.6)
  mr.expect(hero.velocity):near(mr.vec3(4, 0, 0), 0.001)
  mr.input.release("w")
  mr.wait(1)
  mr.expect(hero:state("body")):equals("idle")
end)

mr.test("jumps and attacks, and comes back to idle", function()
  local hero = demo()
  for key, state in pairs { space = "jump", f = "attack" } do
    mr.input.press(key)
    mr.wait(0.3)
    mr.expect(hero:state("body")):equals(state)
    mr.wait(2)
    mr.expect(hero:state("body")):equals("idle")
  end
end)

mr.test("greets with a wave and a moving mouth", function()
  local hero = demo()
  local greeted = mr.wait_until(function()
    return hero:morph("viseme_oh") + hero:morph("viseme_E") > 0.3 and hero:joint("right_hand").position.y > 1.3
  end, 3)
  mr.expect(greeted):equals(true)
end)
