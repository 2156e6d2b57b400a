local mr = require "moonrig"

local function demo()
  mr.load("demo.lua")
  return mr.find("hero")
end

local function leading_clip(hero)
  local clips = hero:status("body").clips
  table.sort(clips, function(a, b)
    return a.weight > b.weight
  end)
  return clips[1].name
end

mr.test("walks, runs, turns and stops", function()
  local hero = demo()
  mr.input.hold("s")
  mr.wait(1.5)
  mr.expect(hero.velocity):near(mr.vec3(0, 0, 1.4), 0.01)
  mr.expect(leading_clip(hero)):equals("walk")
  mr.input.release("s")
  mr.input.hold("shift")
  mr.input.hold("a")
  mr.wait(2)
  mr.expect(hero.velocity):near(mr.vec3(-4, 0, 0), 0.01)
  mr.expect(hero.forward):near(mr.vec3(-1, 0, 0), 0.01)
  mr.expect(leading_clip(hero)):equals("run")
  mr.input.release("a")
  mr.wait(2.5)
  mr.expect(leading_clip(hero)):equals("idle")
end)

mr.test("strafes with a gamepad, facing away from the camera", function()
  local hero = demo()
  mr.input.hold("pad_left_bumper")
  mr.input.set("left_x", 1)
  mr.wait(2)
  mr.expect(hero.velocity):near(mr.vec3(1.4, 0, 0), 0.01)
  mr.expect(hero.forward):near(mr.vec3(0, 0, -1), 0.01)
end)

for way, x in pairs { stairs = 0, ramp = -3 } do
  mr.test("runs up the " .. way .. " and falls off the ledge", function()
    local hero = demo()
    hero:teleport(mr.vec3(x, 0, 0), 180)
    mr.input.hold("w")
    mr.input.hold("shift")
    mr.expect(hero):reaches("body", "fall", 4)
    mr.expect(hero.position.z):below(-8.4)
    mr.expect(hero):reaches("body", "land", 1)
    mr.expect(hero):reaches("body", "move", 0.2)
  end)
end

mr.test("stops at the wall", function()
  local hero = demo()
  mr.input.hold("d")
  mr.wait(5)
  mr.expect(hero.position.x):near(4, 0.1)
  mr.expect(leading_clip(hero)):equals("idle")
end)

mr.test("rides the lift to the ledge", function()
  local hero = demo()
  hero:teleport(mr.vec3(2, 0.2, -6.9), 0)
  mr.wait(3.9)
  mr.expect(hero.position.y):near(1.2, 0.01)
  mr.expect(hero:state("body")):equals("move")
end)

mr.test("jumps and attacks, and comes back to rest", function()
  local hero = demo()
  for key, state in pairs { space = "jump", f = "attack" } do
    mr.input.press(key)
    mr.wait(0.3)
    mr.expect(hero:state("body")):equals(state)
    mr.wait(2)
    mr.expect({ hero:state("body"), leading_clip(hero) }):equals { "move", "idle" }
  end
end)

mr.test("stops running to attack", function()
  local hero = demo()
  mr.input.hold("s")
  mr.input.hold("shift")
  mr.wait(1)
  mr.input.press("f")
  mr.wait(0.4)
  mr.expect(hero.speed):below(0.05)
end)

mr.test("greets with a wave and a moving mouth", function()
  local hero = demo()
  local greeted = mr.wait_until(function()
    return hero:morph("viseme_oh") + hero:morph("viseme_E") > 0.3 and hero:joint("right_hand").position.y > 1.3
  end, 3)
  mr.expect(greeted):equals(true)
end)
