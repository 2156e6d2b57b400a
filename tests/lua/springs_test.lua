local mr = require "moonrig"
local rig = require "rig"

local BALL = { { joint = "base", offset = mr.vec3(0.135, -0.4, 0.02), radius = 0.12 } }

-- Five links of 0.1 m that hang from (0, 1, 0). `sway` is the metres that their base swings, once a second.
local function chain(name, spring, sway, options)
  options = options or {}
  options.model = options.model or "fixtures/chain.gltf"
  local rope = mr.character(name, options)
  rope:wave("sway", { joint = "base", channel = "translation", axis = "x", amplitude = sway or 0 })
  spring.from, spring.to = "link_1", "link_5"
  rope:spring("rope", spring)
  return rope
end

local function at(rope, joint)
  return rope:joint(joint or "tip").position
end

local function reach(rope)
  return at(rope) - at(rope, "base")
end

local function expect_whole(rope)
  for link = 1, 5 do
    local bone = at(rope, link < 5 and "link_" .. link + 1 or "tip") - at(rope, "link_" .. link)
    mr.expect(bone:length(), rope.name):near(0.1, 1e-4)
  end
end

-- Each is within 5 mm of the middle, so any two are within 1 cm.
local TIPS = { -0.03, -0.031, -0.031, -0.031 }
for _, rate in ipairs { 15, 30, 60, 144, 240 } do
  mr.test("a chain swings the same at " .. rate .. " ticks a second", { rate = rate }, function()
    local rope = chain("rope", { frequency = 2, damping = 0.3 }, 0.2)
    for _, x in ipairs(TIPS) do
      mr.wait(1)
      mr.expect(at(rope)):near(mr.vec3(x, 0.501, 0), 0.005)
    end
  end)
end

for _, rate in ipairs { 0.01, 0.5, 3, 5000 } do
  mr.test("no setting breaks a chain at " .. rate .. " ticks a second", { rate = rate }, function()
    local ropes = {
      chain("usual", { colliders = BALL }, 0.2),
      chain("stiff", { frequency = 1e9, damping = 0, gravity = 1e9, limit = 10 }, 0.2),
      chain("slack", { frequency = 0, damping = 0, wind = mr.vec3(50, 0, 9), colliders = BALL }, 3),
      chain("thick", { damping = 1e9, drag = 1e9, radius = 5, colliders = BALL }, 0.2),
    }
    for tick = 1, 30 do
      ropes[1].velocity = mr.vec3(tick % 3, 0, 0) * math.min(rate, 1)
      mr.wait()
      for _, rope in ipairs(ropes) do
        expect_whole(rope)
      end
    end
  end)
end

mr.test("a chain rings at its frequency, and dies away by its ratio", { rate = 240 }, function()
  local rope = chain("rope", { frequency = 2, damping = 0.1, wind = { "push", 0, 0 } }, 0, { params = { push = 1 } })
  mr.wait(0.1)
  rope.params.push = 0
  local offsets = rig.record(400, function()
    return at(rope).x
  end)
  local peaks = {}
  for tick = 60, #offsets - 1 do
    if offsets[tick] > offsets[tick - 1] and offsets[tick] >= offsets[tick + 1] then
      peaks[#peaks + 1] = tick
    end
  end
  mr.expect((peaks[2] - peaks[1]) / 240, "period"):near(0.5, 0.015)
  mr.expect(math.log(offsets[peaks[1]] / offsets[peaks[2]]) / (2 * math.pi), "ratio"):near(0.1, 0.01)
end)

mr.test("a chain and its collider act the same at any scale, and under a 0.01 armature", function()
  local function spring()
    return { gravity = 9.8, radius = 0.01, colliders = BALL }
  end
  local usual, free = chain("usual", spring(), 0.2), chain("free", { gravity = 9.8 }, 0.2)
  local others = {
    { chain("small", spring(), 0.04, { scale = 0.2 }), 0.2 },
    { chain("large", spring(), 1.6, { scale = 8 }), 8 },
    { chain("centimetres", spring(), 0.2, { model = "fixtures/chain_centimetres.gltf" }), 1 },
  }
  local held_back = 0
  for _ = 1, 180 do
    mr.wait()
    for _, joint in ipairs { "link_2", "link_3", "link_4", "link_5", "tip" } do
      for _, other in ipairs(others) do
        mr.expect(at(other[1], joint) / other[2], other[1].name):near(at(usual, joint), 0.0008)
      end
      mr.expect((at(usual, joint) - at(usual, "base") - BALL[1].offset):length(), "clearance"):above(0.129)
    end
    held_back = math.max(held_back, (at(free) - at(usual)):length())
  end
  mr.expect(held_back):above(0.03)
end)

mr.test("a teleport with a half turn leaves the swing as it was", function()
  local function runner(name)
    return chain(name, { gravity = 9.8, drag = 1, colliders = BALL }, 0.2, { velocity = mr.vec3(0, 0, 2) })
  end
  local twin, moved, written = runner("twin"), runner("moved"), runner("written")
  mr.wait(1.3)
  moved:teleport(mr.vec3(100, 0, 0), 180)
  moved.velocity, written.position = mr.vec3(0, 0, -2), mr.vec3(0, 0, -100)
  for _ = 1, 90 do
    mr.wait()
    local turned = reach(moved)
    mr.expect(mr.vec3(-turned.x, turned.y, -turned.z)):near(reach(twin), 0.001)
    mr.expect(reach(written)):near(reach(twin), 0.001)
  end
end)

mr.test("a chain starts where it hangs, even on the move", function()
  local running = chain("running", {}, 0, { position = mr.vec3(40, 0, 0), velocity = mr.vec3(6, 0, 0) })
  local blown = chain("blown", { frequency = 0, gravity = 10, wind = mr.vec3(10, 0, 0) }, 0, { yaw = 70 })
  for _ = 1, 30 do
    mr.wait()
    mr.expect(reach(running)):near(mr.vec3(0, -0.5, 0), 0.001)
    mr.expect(reach(blown)):near(mr.vec3(1, -1, 0) * math.sqrt(0.125), 0.001)
  end
end)

mr.test("a limit holds each joint, a capsule holds the chain, and weight 0 shows nothing", function()
  local gale = mr.vec3(500, 0, 0)
  local limited, off = chain("limited", { wind = gale, limit = 10 }), chain("off", { wind = gale, weight = 0 })
  local post = { joint = "base", offset = mr.vec3(0.1, 1, 0), to = mr.vec3(0.1, -1, 0), radius = 0.1 }
  local leaning = chain("leaning", { wind = mr.vec3(5, 0, 0), colliders = { post } })
  mr.wait(1)
  for link = 1, 5 do
    mr.expect(rig.angle(limited, "link_" .. link)):near(10 * link, 0.1)
  end
  mr.expect(reach(off)):near(mr.vec3(0, -0.5, 0), 1e-5)
  mr.expect(reach(leaning)):near(mr.vec3(0, -0.5, 0), 0.002)
end)

mr.test("flesh lags a start, stays within its limit and comes back", function()
  local hero, rest = mr.character("hero"), mr.character("rest")
  hero:jiggle("belly", { joint = "spine", limit = 0.03 })
  hero:jiggle("cheeks", { joint = "head", morph = "smile", axis = "-z" })
  local function lag()
    return hero:joint("spine").position - hero.position - rest:joint("spine").position
  end
  mr.wait(0.1)
  hero:teleport(mr.vec3(9, 0, 0))
  mr.wait(0.1)
  mr.expect(lag():length()):below(1e-5)
  hero.velocity = mr.vec3(0, 0, 3)
  mr.wait(0.06)
  mr.expect(lag().z):near(-0.027, 0.003)
  mr.expect(hero:morph("smile")):above(0.5)
  mr.wait(3)
  mr.expect(lag():length()):below(1e-4)
end)

mr.test("noise is smooth, bounded and its seed's own", function()
  local heroes = {}
  for name, seed in pairs { a = 1, b = 1, c = 2 } do
    heroes[name] = mr.character(name)
    heroes[name]:noise("tilt", { joint = "root", axis = "z", amplitude = 10, octaves = 2, seed = seed })
  end
  mr.wait()
  local angles = rig.angles(heroes.a, 600)
  mr.expect(rig.largest_step(angles)):below(1.5)
  mr.expect(math.max(table.unpack(angles))):near(7, 3)
  mr.expect(math.min(table.unpack(angles))):near(-7, 3)
  mr.expect(rig.angle(heroes.b)):equals(rig.angle(heroes.a))
  mr.expect(rig.angle(heroes.c)):differs(rig.angle(heroes.a))
end)

mr.test("driven keys follow a bend, a signed turn or a value", function()
  local hero = rig.hero({}, { bend = 0 })
  hero:wave("bend", { joint = "left_lower_leg", axis = "x", amplitude = 0, offset = "bend" })
  hero:driven("bulge", { bend = "left_lower_leg", keys = { { 20, 0 }, { 100, 1 } }, morph = "smile" })
  hero:driven("signed", { bend = "left_lower_leg", about = "x", keys = { { -90, 1 }, { 0, 0 } }, morph = "jawOpen" })
  hero:driven("tip", { value = "bend", keys = { { 0, 0 }, { 120, 12 } }, joint = "root", axis = "z" })
  for _, case in ipairs { { 10, 0, 0, 1 }, { 60, 0.5, 0, 6 }, { -45, 0.3125, 0.5, 0 }, { 150, 1, 0, 12 } } do
    hero.params.bend = case[1]
    mr.wait()
    mr.expect(hero:morph("smile")):near(case[2], 1e-3)
    mr.expect(hero:morph("jawOpen")):near(case[3], 1e-3)
    mr.expect(rig.angle(hero)):near(case[4], 1e-3)
  end
end)

mr.test("mistakes in secondary motion are named", function()
  local hero, rope = mr.character("hero"), chain("rope", {})
  local cases = {
    { hero, "spring", { from = "hair_3", to = "hair_1" }, "'hair_1' is not below 'hair_3'" },
    { hero, "spring", { from = "hair_1", damping = -1 }, "'damping' must be 0 or more" },
    { hero, "spring", { from = "hair_1", wind = 3 }, "'wind' must be a vector" },
    { hero, "spring", { from = "hair_1", colliders = { { joint = "head" } } }, "'radius' is missing" },
    { rope, "spring", { from = "base", to = "link_1", tip = mr.vec3(0, 0, 0) }, "has no length" },
    { hero, "driven", { morph = "smile", value = 1, keys = { { 1, 0 }, { 1, 1 } } }, "keys must rise" },
  }
  for _, case in ipairs(cases) do
    mr.expect(function()
      case[1][case[2]](case[1], "wrong", case[3])
    end):fails(case[4])
  end
end)

mr.test("hair that hangs beside a ledge does not jump onto it as the head passes over its edge", function()
  mr.ground.box { position = mr.vec3(1.3, 0, -0.6), size = { 2, 1.55, 1.1 } }
  local hero = mr.character("hero", {})
  hero:spring("ponytail", { from = "hair_1", gravity = 3 })
  local last = nil
  for tick = 1, 60 do
    hero.position = mr.vec3(tick / 120, 0, 0)
    mr.wait()
    local height = hero:joint("hair_5").position.y
    mr.expect(height):near(last or height, 0.03)
    last = height
  end
end)
