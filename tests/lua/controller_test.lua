-- The controller as a script sees it. crates/core/src/controller/tests.rs has other sizes, terrains and random input.
local mr = require "moonrig"
local v = mr.vec3

local count = 0
local function spawn(options)
  options = options or {}
  options.controller = options.controller or {}
  count = count + 1
  return mr.character("hero" .. count, options)
end

--- Calls `check` after each tick for some seconds.
local function during(seconds, check)
  local stop = mr.time() + seconds - 1e-9
  while mr.time() < stop do
    mr.wait()
    check()
  end
end

local function footing_events(hero)
  local events = {}
  for _, name in ipairs { "leave_ground", "touch_ground" } do
    hero:on(name, function(event)
      events[#events + 1] = event
    end)
  end
  return events
end

for _, rate in ipairs { 30, 60, 240 } do
  mr.test("steering follows its predicted path at " .. rate .. " Hz", { rate = rate }, function()
    local hero = spawn()
    mr.wait(0.1)
    hero:steer(v(2, 9, 0))
    local predicted = hero:predict(0.5)
    mr.wait(0.5)
    mr.expect(hero.position):near(predicted.position, 1e-9)
    mr.expect(hero.yaw):near(predicted.yaw, 1e-9)
    mr.expect(hero.position):near(v(0.4722, 0, 0), 1e-3)
    mr.wait(3)
    mr.expect(v(hero.speed, hero.forward_speed, hero.yaw)):near(v(2, 2, 90), 1e-3)
    hero:steer(v(0, 0, 0))
    mr.wait(4)
    mr.expect({ hero.speed, hero.turn_rate }):equals { 0, 0 }
    mr.expect(hero.yaw):near(90, 1e-6)
  end)

  mr.test("a jump reaches its height and reports both ends at " .. rate .. " Hz", { rate = rate }, function()
    mr.ground.floor "sand"
    local hero = spawn { controller = { jump_height = 1 } }
    local events, top, landings = footing_events(hero), 0, 0
    mr.wait(0.1)
    mr.expect(hero:jump()):equals(true)
    mr.wait(0.2)
    mr.expect({ hero.airborne, hero.grounded, hero:jump() }):equals { true, false, false }
    during(1.5, function()
      top, landings = math.max(top, hero.position.y), landings + (hero.landed and 1 or 0)
    end)
    mr.expect(top):near(1, 0.002)
    mr.expect({ #events, landings, events[2].surface, hero.position.y }):equals { 2, 1, "sand", 0 }
    mr.expect(events[2].time - events[1].time):near(0.903, 1.5 / rate)
    mr.expect(hero.landing_speed):near(4.43, 10 / rate)
  end)

  mr.test("a platform carries and turns who stands on it at " .. rate .. " Hz", { rate = rate }, function()
    local deck = mr.ground.box { position = v(0, 1, 0), size = { 6, 0.2, 6 }, surface = "deck" }
    local hero = spawn { position = v(0, 1.2, 2) }
    mr.wait(0.1)
    for tick = 1, rate do
      deck.position, deck.yaw =
        v(5, 0, 0) * (tick / rate) + v(0, 1 + math.sin(tick / rate * math.pi), 0), 90 * tick / rate
      mr.wait()
      mr.expect(hero.airborne):equals(false)
      mr.expect(v(hero.speed, hero.turn_rate, 0)):near(v(0, 0, 0), 1e-4)
    end
    mr.expect(hero.position):near(v(7, 1.2, 0), 1e-4)
    mr.expect(hero.yaw):near(90)
    mr.expect(mr.ground.ray(v(7.5, 5, 0), "-y").surface):equals("deck")
    mr.expect(mr.ground.height(0, 0)):equals(0)
  end)
end

mr.test("a yaw makes it strafe, and it turns the short way", function()
  local hero = spawn { yaw = 170 }
  hero:steer(v(1, 0, 0), -180)
  mr.wait(3)
  mr.expect(v(hero.yaw, hero.side_speed, hero.forward_speed)):near(v(180, -1, 0), 1e-3)
end)

mr.test("it walks up a low step, is stopped by a high one, and jumps onto that", function()
  mr.ground.box { position = v(0, 0, 3), size = { 4, 0.3, 4 } }
  mr.ground.box { position = v(0, 0, 13), size = { 4, 1, 20 } }
  local hero = spawn()
  hero:steer(v(0, 0, 1.4))
  mr.wait(4)
  mr.expect(hero.position):near(v(0, 0.3, 2.7), 0.02)
  mr.expect(hero.speed):below(1e-3)
  mr.expect(hero:predict(1).position):near(hero.position, 1e-3)
  hero:jump()
  mr.wait(1.5)
  mr.expect(hero.position.y):near(1, 1e-5)
end)

mr.test("without feet, the body rises smoothly up stairs", function()
  mr.ground.stairs { position = v(0, 0, 2), steps = 20 }
  local hero = spawn()
  hero:steer(v(0, 0, 1.4))
  mr.wait(1)
  local last = hero:joint("hips").position.y
  during(3, function()
    local height = hero:joint("hips").position.y
    mr.expect(math.abs(height - last)):below(0.025)
    last = height
  end)
  mr.expect(hero.position.y):above(1.3)
end)

mr.test("it falls off a ledge, and can still jump for a moment", function()
  mr.ground.box { size = { 8, 2, 2 } }
  local faller, jumper = spawn { position = v(-2, 2, 0) }, spawn { position = v(2, 2, 0) }
  local events = footing_events(faller)
  faller:steer(v(0, 0, 2))
  jumper:steer(v(0, 0, 2))
  mr.wait_until(function()
    return jumper.air_time > 0.05
  end)
  mr.expect(jumper:jump()):equals(true)
  mr.wait(0.3)
  mr.expect(jumper.position.y):above(2.5)
  mr.wait(1)
  mr.expect({ #events, faller.position.y }):equals { 2, 0 }
  mr.expect(events[2].speed):near(6.26, 0.2)
end)

mr.test("a jump that is asked for just before a landing happens on it", function()
  local hero = spawn { position = v(0, 2, 0) }
  mr.wait_until(function()
    return hero.position.y < 0.3
  end)
  hero:jump(0.5)
  mr.wait(0.35)
  mr.expect(hero.position.y):above(0.4)
end)

mr.test("a ceiling ends a jump, and a low one is a wall", function()
  mr.ground.box { position = v(0, 2, 0), size = { 4, 0.1, 4 } }
  mr.ground.box { position = v(0, 1.2, 4), size = { 4, 0.1, 4 } }
  local hero = spawn { controller = { height = 1.8 } }
  mr.wait(0.1)
  hero:jump()
  during(0.4, function()
    mr.expect(hero.position.y):below(0.2)
  end)
  hero:steer(v(0, 0, 3))
  mr.wait(2)
  mr.expect(hero.position):near(v(0, 0, 1.69), 0.02)
end)

mr.test("with no floor it falls until it is teleported back", function()
  mr.ground.floor(false)
  mr.ground.box { position = v(0, -3, 0), size = { 2, 1, 2 } }
  local hero = spawn { position = v(5, 0, 0) }
  mr.expect(mr.ground.ray(v(5, 1, 0), "-y")):equals(nil)
  mr.wait(2)
  mr.expect(hero.position.y):near(-19.62, 1e-3)
  hero:teleport(v(0, -2, 0), 45)
  mr.wait()
  mr.expect({ hero.airborne, hero.turn_rate, hero.yaw, hero.landing_speed }):equals { false, 0, 45, 0 }
  mr.expect(hero.position):near(v(0, -2, 0), 1e-5)
end)

mr.test("a capsule that starts inside something comes out the nearest way", function()
  mr.ground.box { size = { 10, 3, 2 } }
  mr.ground.box { position = v(20, 0, 0), size = { 10, 1.5, 10 } }
  mr.ground.heightfield { position = v(40, 0, 0), size = { 20, 20 }, heights = { { 2, 2 }, { 4, 4 } } }
  mr.ground.box { position = v(60, 2.5, 0), size = { 4, 0.2, 4 } }
  local cases = {
    { v(0, 0, 0.4), v(0, 0, 1.3) },
    { v(3, 0, -1.1), v(3, 0, -1.3) },
    { v(20, 0, 0), v(20, 1.5, 0) },
    { v(40, 0, 0), v(40, 3, 0) },
    { v(60, 0, 0), v(60, 0, 0) },
    { v(80, -5, 0), v(80, 0, 0) },
  }
  for _, case in ipairs(cases) do
    case.hero = spawn { position = case[1] }
  end
  mr.wait()
  for _, case in ipairs(cases) do
    mr.expect(case.hero.position):near(case[2], 0.02)
    mr.expect({ case.hero.speed, case.hero.airborne }):equals { 0, false }
  end
end)

mr.test("a jump on a moving platform lands where it began, and a moving wall pushes", function()
  local deck = mr.ground.box { size = { 2, 0.5, 2 } }
  local wall = mr.ground.box { position = v(0, 0, 10), size = { 0.2, 2, 4 } }
  local rider, pushed = spawn { position = v(0, 0.5, 0) }, spawn { position = v(1, 0, 10) }
  for tick = 1, 120 do
    deck.position, wall.position = v(tick / 20, 0, 0), v(tick / 20, 0, 10)
    if tick == 20 then
      rider:jump()
    end
    mr.wait()
  end
  mr.expect(rider.position):near(v(5.95, 0.5, 0), 0.01)
  mr.expect(pushed.position):near(v(6.4, 0, 10), 0.02)
end)

mr.test("a platform carries a ragdoll, even one that had gone to sleep", function()
  local deck = mr.ground.box { size = { 6, 0.5, 6 } }
  local hero = spawn { position = v(0, 0.5, 0) }
  hero:ragdoll("ragdoll", {}):limp()
  deck.yaw = 1
  mr.wait(5)
  local before = hero.position
  for tick = 1, 180 do
    deck.position = v(2, 1, 0) * (0.5 - 0.5 * math.cos(tick / 180 * math.pi))
    mr.wait()
  end
  mr.expect(hero.position - before):near(v(2, 1, 0), 0.1)
end)

mr.test("characters block each other, unless one is not solid", function()
  local a, b =
    spawn { position = v(0, 0, -2) },
    spawn { position = v(0, 0, 2), params = { ghost = false }, controller = { solid = "not ghost" } }
  local giant = spawn { position = v(50, 0, 5), scale = 10 }
  local mouse = spawn { position = v(50, 0, 0), scale = 0.1 }
  a:steer(v(0, 0, 4))
  b:steer(v(0, 0, -4))
  mouse:steer(v(0, 0, 2))
  mr.wait(2)
  mr.expect(b.position.z - a.position.z):near(0.58, 0.03)
  mr.expect(a:predict(1).position):near(a.position, 1e-3)
  mr.expect(mouse.position.z):near(2.05, 0.15)
  mr.expect(giant.position):equals(v(50, 0, 5))
  b.params.ghost = true
  mr.wait(1)
  mr.expect(a.position.z):above(b.position.z + 2)
end)

mr.test("an attack's root motion takes over from steering, and stops at a wall", function()
  mr.ground.box { position = v(10, 0, 1), size = { 2, 2, 1 } }
  local free, walled = spawn { root_motion = true }, spawn { root_motion = true, position = v(10, 0, 0) }
  free:play("attack_3", { loop = false, duration = 0 })
  walled:play("attack_3", { loop = false, duration = 0 })
  free:steer(v(3, 0, 0))
  mr.wait(1.15)
  mr.expect(free.position):near(v(0, 0, 0.5), 0.02)
  mr.expect(free.yaw):near(0, 1)
  mr.expect(walled.position):near(v(10, 0, 0.2), 0.02)
  mr.wait(1.5)
  mr.expect(free.speed):near(3, 0.02)
end)

mr.test("a motion warp reaches its target, but not through a wall", function()
  mr.ground.box { position = v(10, 0, 1), size = { 2, 2, 0.01 } }
  local heroes = { [0] = spawn { root_motion = true }, [10] = spawn { root_motion = true, position = v(10, 0, 0) } }
  for x, hero in pairs(heroes) do
    hero:play("attack_3", { loop = false, duration = 0 })
    hero:warp { position = v(x, 0, 3) }
  end
  mr.wait(1.5)
  mr.expect(heroes[0].position):near(v(0, 0, 3), 0.01)
  mr.expect(heroes[10].position):near(v(10, 0, 0.7), 0.02)
end)

mr.test("vertical root motion climbs over a ledge, and gravity returns after it", function()
  mr.ground.box { position = v(0, 0, 5.4), size = { 4, 1, 10 } }
  local hero = spawn { model = "fixtures/rigs/climber.glb", root_motion = true }
  local climb = hero:play("climb", { vertical_root_motion = true })
  mr.wait(2.9)
  mr.expect(hero.position):near(v(0, 0.6, 0.6) * 2.9, 0.01)
  climb:stop()
  mr.wait(2)
  mr.expect(hero.position.y):near(1, 1e-5)
end)

mr.test("the option steering switches it off", function()
  local hero = spawn { params = { busy = false }, controller = { steering = "not busy" } }
  hero:steer(v(0, 0, 4))
  mr.wait(2)
  local from = hero.position.z
  hero.params.busy = true
  hero:steer(v(4, 0, 0))
  mr.wait(1)
  mr.expect(hero.position):near(v(0, 0, from + 0.29), 0.01)
  mr.expect(hero.yaw):equals(0)
end)

mr.test("setting the velocity is a push, and setting the yaw turns it at once", function()
  local hero = spawn()
  mr.wait(0.1)
  hero.velocity, hero.yaw = v(3, 4, 0), 30
  mr.wait(0.4)
  mr.expect(hero.position.y):near(0.815, 0.01)
  mr.wait(4)
  mr.expect(hero.position):near(v(0.866, 0, 0), 0.01)
  mr.expect({ hero.yaw, hero.velocity }):equals { 30, v(0, 0, 0) }
end)

mr.test("an attachment or a ragdoll moves it in place of the controller", function()
  local carrier, rider = spawn(), spawn { position = v(3, 0, 0) }
  local body = carrier:ragdoll("ragdoll", {})
  rider:attach(carrier, "head")
  carrier:steer(v(0, 0, 2))
  mr.wait(2)
  mr.expect(rider.position):near(carrier:joint("head").position, 1e-4)
  mr.expect(carrier.speed):near(2, 1e-3)
  rider:detach()
  mr.wait(1)
  mr.expect(rider.position.y):equals(0)
  local tripped = carrier.position.z
  body:limp()
  mr.wait(3)
  mr.expect(carrier.position.z - tripped):above(0.3)
  mr.expect(carrier.position.z - tripped):below(2.5)
  body:recover()
  mr.wait(3)
  mr.expect(carrier.speed):near(2, 1e-3)
end)

mr.test("expressions read the body, and a parameter of the same name hides it", function()
  local function declare(options)
    local hero = spawn(options)
    hero:layer("body", {
      entry = "idle",
      states = { idle = { clip = "idle" }, walk = { clip = "walk", match_speed = true }, fall = { clip = "jump" } },
      transitions = {
        { from = "idle", to = "walk", when = "speed > 0.5" },
        { from = "walk", to = "fall", when = "airborne and vertical_speed < 0" },
        { from = "fall", to = "walk", when = "landed and landing_speed > 1" },
      },
    })
    hero:steer(v(0, 0, 2.1))
    return hero
  end
  local hero, shadowed = declare {}, declare { position = v(5, 0, 0), params = { speed = 0 } }
  mr.wait(3)
  mr.expect({ hero:state "body", shadowed:state "body" }):equals { "walk", "idle" }
  local phase = hero:status("body").phase
  mr.wait(0.1)
  mr.expect((hero:status("body").phase - phase) % 1):near(0.1 * 1.5 / 0.933, 0.005)
  mr.expect(hero:why("body", "walk", "fall").values):equals { airborne = false, vertical_speed = 0 }
  hero:jump()
  mr.wait(0.7)
  mr.expect(hero:state "body"):equals("fall")
  mr.wait(0.5)
  mr.expect(hero:state "body"):equals("walk")
end)

mr.test("a character with no controller has a speed and a turn rate too", function()
  local hero = mr.character("plain", { velocity = v(3, 0, 4), yaw = 179 })
  mr.wait()
  mr.expect(v(hero.speed, hero.turn_rate, 0)):near(v(5, 0, 0))
  hero.yaw = -179
  mr.wait()
  mr.expect(hero.turn_rate):near(120)
  mr.expect(hero:predict(0.5).position - hero.position):near(v(1.5, 0, 2))
end)

mr.test("mistakes are refused, and absurd numbers do no harm", function()
  local plain, hero = mr.character("plain", {}), spawn()
  local wall = mr.ground.box { position = v(0, 0, 3), size = { 4, 2, 0.001 } }
  local function set(object, field, value)
    object[field] = value
  end
  for _, case in ipairs {
    { "has no controller", plain.steer, plain, v(0, 0, 1) },
    { "has no controller", plain.jump, plain },
    { "the jump's height", hero.jump, hero, -1 },
    { "the yaw", hero.steer, hero, v(0, 0, 1), 0 / 0 },
    { "can't be set", set, hero, "grounded", false },
    { "can't be set", set, hero, "speed", 1 },
    { "within 1e7 m", set, wall, "position", v(1e8, 0, 0) },
    { "'position'", set, wall, "positon", v(0, 0, 0) },
    { "'radius'", spawn, { controller = { radios = 1 } } },
    { "less than the height", spawn, { controller = { step_height = 5 } } },
    { "controller = {}", spawn, { controller = true } },
  } do
    mr.expect(function()
      case[2](table.unpack(case, 3))
    end):fails(case[1])
  end
  hero:steer(v(0, 0, 1e9))
  mr.wait(0.2)
  mr.expect(hero.position):near(v(0, 0, 2.7), 0.02)
end)

mr.test("a step off the side of the stairs does not shove it along them", function()
  mr.ground.stairs { steps = 8, rise = 0.15, run = 0.3 }
  local hero = mr.character("hero", { position = mr.vec3(0.8, 0.3, 0.53), controller = { radius = 0.37 } })
  hero:steer(mr.vec3(0.8, 0, 0))
  for _ = 1, 90 do
    local before = hero.position
    mr.wait()
    mr.expect(hero.position.z):near(before.z, 0.05)
  end
  mr.expect(hero.position.y):equals(0)
end)
