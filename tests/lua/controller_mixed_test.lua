-- The controller together with ragdolls and the motion metrics.
local mr = require "moonrig"
local v = mr.vec3

local function walker(position)
  local hero = mr.character("hero", { controller = {}, position = position })
  hero:layer("body", { gaits = { "idle", "walk", "run" } })
  hero:feet("feet", {})
  return hero
end

mr.test("feet that ride a moving, turning platform do not slide", function()
  local platform = mr.ground.box { size = { 6, 0.2, 6 } }
  local hero = walker(v(1, 0.2, 0))
  mr.wait(0.5)
  local motion = mr.watch(hero)
  for tick = 1, 120 do
    platform.position, platform.yaw = v(tick / 60, 0, 0), tick
    mr.wait()
  end
  mr.expect(hero.position:distance(v(1, 0.2, 0))):above(0.5)
  mr.expect(motion):slides_under(0.05)
end)

for _, height in ipairs { 1.9, 2.1, 2.3 } do
  mr.test("a roof " .. height .. " m up is no ground to sink into", function()
    mr.ground.box { position = v(0, height, 0), size = { 3, 0.2, 3 } }
    local hero = walker(v(0, 0, -3))
    local motion = mr.watch(hero)
    hero:steer(v(0, 0, 1.4))
    mr.wait(4)
    mr.expect(hero.position.z):above(2)
    mr.expect(motion):sinks_under(0.02)
  end)
end

mr.test("a ragdoll comes to rest on a platform that carries it", function()
  local platform = mr.ground.box { size = { 4, 0.2, 4 } }
  local hero = walker(v(0, 0.2, 0))
  local body = hero:ragdoll("ragdoll", {})
  mr.wait(0.2)
  body:limp()
  for tick = 1, 300 do
    platform.position = v(tick / 120, 0, 0)
    mr.wait()
    mr.expect(tick > 30 or not body.asleep, "awake as it falls"):equals(true)
  end
  mr.expect(body.asleep):equals(true)
  mr.expect(hero.position.x):above(1.5)
end)

mr.test("steering waits until a fallen body has got up", function()
  local hero = walker()
  local body = hero:ragdoll("ragdoll", {})
  hero:steer(v(0, 0, 4))
  mr.wait(1)
  body:limp()
  mr.wait_until(function()
    return body.asleep
  end, 6)
  hero:play(body.facing == "up" and "get_up" or "get_up_front", { loop = false, duration = 0 })
  body:recover { duration = 0.6 }
  mr.wait(0.05)
  local lay = hero.position
  mr.wait(1)
  mr.expect(hero.position):near(lay, 0.01)
  mr.wait(3)
  mr.expect(hero.speed):near(4, 0.1)
end)
