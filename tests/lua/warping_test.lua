local mr = require "moonrig"
local v = mr.vec3

local WINDOWS = { { name = "out", from = 0.1, to = 0.4 }, { name = "back", from = 0.6, to = 1 } }

local function leaper(options)
  options.root_motion, options.clips = true, { attack_3 = { loop = false, events = WINDOWS } }
  local hero = mr.character("hero", options)
  hero:play("attack_3")
  return hero
end

for _, rate in ipairs { 10, 60, 240 } do
  mr.test("each window arrives at its own target at " .. rate .. " ticks a second", { rate = rate }, function()
    local hero = leaper {}
    hero:warp { window = "back", position = v(0, 0.2, 1.5), yaw = -20 }
    hero:warp { window = "out", position = v(0.5, 0.6, 0.5), yaw = 45 }
    mr.wait(0.1)
    mr.expect({ hero.position.x, hero.position.y, hero.yaw }):equals { 0, 0, 0 }
    mr.wait(0.3)
    mr.expect(hero.position):near(v(0.5, 0.6, 0.5), 0.001)
    mr.wait(0.2)
    mr.expect(hero.yaw):near(45, 0.01)
    mr.expect(hero.position.y):near(0.6, 0.001)
    mr.wait(0.4)
    mr.expect(hero.position):near(v(0, 0.2, 1.5), 0.001)
    mr.expect(hero.yaw):near(-20, 0.01)
  end)
end

mr.test("a window lifts a controller, which falls once it closes", function()
  local hero = leaper { controller = {} }
  hero:warp { window = "out", position = v(0, 1, 0.5) }
  mr.wait(0.4)
  mr.expect(hero.position):near(v(0, 1, 0.5), 0.001)
  mr.wait(0.8)
  mr.expect(hero.position.y):equals(0)
end)

mr.test("a target too far away is followed only to the limit", function()
  local hero = leaper {}
  local motion = mr.watch(hero)
  hero:warp { window = "out", position = v(100, 0, 0.3), limit = 2 }
  mr.wait(1.3)
  mr.expect(hero.position.x):near(2, 0.01)
  mr.expect(motion):never_pops()
end)

mr.test("a window that has closed moves nothing", function()
  local hero = leaper {}
  mr.wait(0.5)
  hero:warp { window = "out", position = v(1, 0, 0) }
  mr.wait(1)
  mr.expect(hero.position.x):equals(0)
end)

mr.test("a ledge is measured square to its wall, from any approach", function()
  mr.ground.box { position = v(0, 0, 0), size = { 3, 1.2, 0.5 }, yaw = 30, surface = "brick" }
  local normal = v(0, 0, -1):rotated("y", 30)
  for index, yaw in ipairs { 30, 0, 65 } do
    local hero = mr.character("hero" .. index, { position = normal, yaw = yaw, controller = { solid = false } })
    local ledge = assert(hero:find_ledge())
    mr.expect(ledge.normal):near(normal, 1e-4)
    mr.expect(ledge.yaw):near(30, 0.01)
    mr.expect(ledge.position:dot(normal)):near(0.25, 1e-3)
    mr.expect(v(ledge.height, ledge.depth, ledge.distance)):near(v(1.2, 0.5, 0.75), 0.005)
    mr.expect(v(ledge.start.y, ledge.top.y, ledge.landing.y)):near(v(0, 1.2, 0), 1e-4)
    mr.expect(ledge.landing:dot(normal)):below(-0.55)
    mr.expect(hero:find_wall().surface):equals("brick")
    mr.expect(hero:find_wall { direction = normal }):equals(nil)
  end
end)

mr.test("what can't be got over is a wall and no ledge", function()
  mr.ground.box { position = v(0, 0, 1), size = { 2, 3, 0.5 } }
  mr.ground.box { position = v(10, 0, 1.5), size = { 2, 1, 1.5 } }
  mr.ground.box { position = v(10, 2, 1.5), size = { 2, 0.2, 1.5 } }
  mr.ground.box { position = v(20, 0, 1), size = { 0.2, 1, 0.5 } }
  for index, name in ipairs { "too high", "under a roof", "too narrow" } do
    local hero = mr.character(name, { position = v(10 * index - 10, 0, 0), controller = {} })
    mr.expect(hero:find_wall().distance, name):near(0.75, 1e-4)
    mr.expect(hero:find_ledge(), name):equals(nil)
  end
end)

mr.test("stairs are no wall, a corner leaves room for the hands, and a blocked far side has no landing", function()
  mr.ground.stairs { position = v(10, 0, 0.5), steps = 8, rise = 0.15, run = 0.4 }
  mr.expect(mr.character("climber", { position = v(10, 0, 0), controller = {} }):find_ledge()):equals(nil)
  mr.ground.box { position = v(0, 0, 1), size = { 2, 1, 0.4 } }
  mr.ground.box { position = v(0, 0, 1.9), size = { 4, 3, 0.4 } }
  local ledge = assert(mr.character("hero", { position = v(0.95, 0, 0), controller = {} }):find_ledge())
  mr.expect(ledge.position.x):near(0.68, 0.05)
  mr.expect(ledge.landing):equals(nil)
end)

mr.test("a warp that comes as its window closes is no jump", function()
  local hero = mr.character("hero", { root_motion = true })
  hero:play("attack_1", { loop = false, events = { { name = "lunge", from = 0.1, to = 0.4 } } })
  mr.wait(0.38)
  local before = hero.position
  hero:warp { window = "lunge", position = mr.vec3(0, 0, 2) }
  mr.wait(0.05)
  mr.expect(hero.position):near(before, 0.4)
end)
