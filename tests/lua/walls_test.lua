-- What no contact holds back must still keep out of walls, and off the ground at the foot of a drop.
local mr = require "moonrig"
local v = mr.vec3

local function walker(position, yaw)
  local hero = mr.character("hero", { position = position, yaw = yaw, controller = {} })
  hero:layer("body", { gaits = { "idle", "walk", "run" } })
  hero:feet("feet", {})
  return hero
end

mr.test("a runner's toes stay out of the wall that stops her", function()
  mr.ground.box { position = v(0, 0, 4), size = { 8, 1, 1 } }
  local hero = walker(v(), 0)
  for _, start in ipairs { 0, 0.3, 0.6, 0.9 } do
    hero:teleport(v(-3, 0, start), 0)
    hero:steer(v(1.5, 0, 4))
    for _ = 1, 100 do
      mr.wait()
      mr.expect(math.max(hero:joint("left_toes").position.z, hero:joint("right_toes").position.z)):below(3.5)
    end
  end
end)

mr.test("on the edge of a box she does not stand on the floor below", function()
  mr.ground.box { position = v(0, 0, -1), size = { 2, 0.5, 2 } }
  local hero = walker(v(0, 0.5, 0.03), 0)
  mr.wait(1)
  mr.expect(hero.position.y):near(0.5, 0.001)
  mr.expect(hero:joint("hips").position.y):above(1.35)
end)

mr.test("a fall that ends with a step up onto a ledge does not jerk the hips", function()
  mr.ground.box { position = v(0, 0, 1), size = { 2, 0.5, 2 } }
  local hero = walker(v(0, 0.6, -0.6), 0)
  hero.velocity = v(0, 0, 2)
  hero:steer(v(0, 0, 2))
  mr.wait()
  local last, highest_step = hero.position.y, 0
  for _ = 1, 40 do
    local hips = hero:joint("hips").position.y
    mr.wait()
    highest_step, last = math.max(highest_step, hero.position.y - last), hero.position.y
    mr.expect(hero:joint("hips").position.y - hips):below(0.05)
  end
  mr.expect(highest_step):above(0.1)
end)

mr.test("a ponytail that the wind blows at a wall lies along it", function()
  mr.ground.box { position = v(0, 0, -0.8), size = { 2, 3, 1 } }
  local hero = mr.character("hero", {})
  hero:spring("hair", { from = "hair_1", radius = 0.03, wind = v(0, 0, -60) })
  mr.wait(1)
  mr.expect(hero:joint("hair_5").position.z):near(-0.28, 0.025)
end)

mr.test("she gets up clear of the wall that she slumped against", function()
  mr.ground.box { position = v(0, 0, -1.3), size = { 6, 2, 1 } }
  local hero = walker(v(), 0)
  local body = hero:ragdoll("body", {})
  mr.wait(0.3)
  body:hit("chest", v(0, 0, -150))
  mr.expect(mr.wait_until(function()
    return body.asleep
  end, 8)):equals(true)
  hero:play(body.facing == "up" and "get_up" or "get_up_front", { duration = 0, loop = false })
  body:recover()
  for _ = 1, 90 do
    local hips = hero:joint("hips").position
    mr.wait()
    mr.expect(hero:joint("head").position.z):above(-0.8)
    mr.expect(hero:joint("hips").position:distance(hips)):below(0.1)
  end
end)

mr.test("a search that is spread finds a wall to one side", function()
  mr.ground.box { position = v(1.3, 0, 0), size = { 1, 2, 4 } }
  local hero = walker(v(), 0)
  mr.expect(hero:find_wall { distance = 1.5 }):equals(nil)
  mr.expect(hero:find_wall({ distance = 1.5, spread = 90 }).distance):near(0.8, 0.001)
end)

mr.test("a step down on the first tick leaves the feet on the ground", function()
  mr.ground.box { position = v(0, 0, -1), size = { 2, 0.15, 2 } }
  local hero = walker(v(), 0)
  hero:steer(v(0, 0, 1))
  mr.wait()
  mr.expect(hero:joint("left_foot").position.y):below(0.3)
end)

mr.test("a flight of stairs is no ledge", function()
  mr.ground.stairs { position = v(0, 0, 0.3), steps = 8, rise = 0.15, run = 0.3 }
  local hero = walker(v(), 0)
  for step = 0, 10 do
    hero:teleport(v(0, mr.ground.height(0, 0.1 * step), 0.1 * step), 0)
    mr.expect(hero:find_ledge { min_height = 0.45, distance = 1.5 }):equals(nil)
  end
end)
