local mr = require "moonrig"

local function start()
  mr.load("ragdoll.lua")
  mr.wait(0.2)
  return mr.find("hero"), mr.find("hero"):ragdoll()
end

mr.test("yields to a light hit, and recovers", function()
  local hero, body = start()
  local head = hero:joint("head").position
  mr.input.press("j")
  mr.wait(0.15)
  mr.expect(body.state):equals("reacting")
  mr.expect(head.z - hero:joint("head").position.z, "the head's recoil"):above(0.08)
  mr.wait(1)
  mr.expect(body.state):equals("animated")
  mr.expect(hero:joint("head").position):near(head, 0.05)
end)

mr.test("keeps her momentum when she is felled at a run", function()
  local _, body = start()
  mr.input.hold("w")
  mr.wait(1)
  mr.input.press("k")
  mr.wait(1 / 60)
  mr.expect(body.state):equals("limp")
  mr.expect(body.velocity.z):near(4 - 130 / 70, 0.25)
end)

mr.test("gets up where she fell", function()
  local hero, body = start()
  mr.input.press("k")
  mr.wait(1.5)
  local hips = hero:joint("hips").position
  mr.expect(hips.y):below(0.25)
  local motion = mr.watch(hero)
  mr.expect(mr.wait_until(function()
    return body.state == "recovering"
  end, 4)):equals(true)
  mr.expect(hero:joint("hips").position):near(hips, 0.1)
  mr.wait(3)
  mr.expect(hero:joint("head").position.y):above(1.4)
  mr.expect(hero.position:distance(hips)):below(0.6)
  mr.expect(motion):never_pops()
end)

mr.test("her ponytail lies on the floor, and not through it", function()
  local hero = start()
  mr.input.press("k")
  for _ = 1, 180 do
    mr.wait()
    mr.expect(hero:joint("hair_5").position.y):above(-0.01)
  end
end)
