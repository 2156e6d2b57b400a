-- `feet` does no harm. Most tests set a character with it beside a twin without.
local mr = require "moonrig"
local v = mr.vec3

local function twins(options, clip, how)
  local plain, planted = mr.character("plain", options), mr.character("planted", options)
  plain:play(clip, how)
  planted:play(clip, how)
  planted:feet("feet", {})
  return plain, planted
end

for _, rate in ipairs { 90, -180, 360 } do
  mr.test("steps round a half turn at " .. rate .. " degrees a second", function()
    local _, hero = twins({ grounded = true }, "idle")
    mr.wait(0.5)
    local turning = mr.watch(hero)
    for _ = 1, 180 * 60 // math.abs(rate) do
      hero.yaw = hero.yaw + rate / 60
      mr.wait()
    end
    mr.wait(1)
    mr.expect(turning):twists_under(45)
    mr.expect(turning):slides_under(0.25)
    local settled = mr.watch(hero)
    mr.wait(0.2)
    mr.expect(settled):twists_under(20)
  end)
end

mr.test("falls with its root", function()
  mr.ground.box { size = { 6, 3, 2 } }
  local plain, planted = twins({ grounded = true, position = v(0, 3, 0) }, "run")
  local fall = 0
  while plain.position.y > 0.2 do
    local is_falling = plain.position.z > 0.9
    fall = is_falling and fall - 9.8 / 60 or 0
    for _, hero in ipairs { plain, planted } do
      hero.grounded, hero.velocity = not is_falling, v(0, fall, 4)
    end
    mr.wait()
  end
  mr.expect(planted:joint("hips").position.y):near(plain:joint("hips").position.y, 0.05)
end)

mr.test("runs up stairs with level hips", function()
  mr.ground.stairs { position = v(0, 0, 3), steps = 40, rise = 0.17, run = 0.3 }
  local plain, planted = twins({ grounded = true, velocity = v(0, 0, 4) }, "run")
  plain:teleport(v(10, 0, 0))
  mr.wait(1.125)
  local rise, bob, lurch = 4 * 0.17 / 0.3 / 60, 0, 0
  for _ = 1, 90 do
    local level, climbing = plain:joint("hips").position.y, planted:joint("hips").position.y
    mr.wait()
    bob = math.max(bob, math.abs(plain:joint("hips").position.y - level))
    lurch = math.max(lurch, math.abs(planted:joint("hips").position.y - climbing - rise))
  end
  mr.expect(lurch, "a tick's rise, less the stairs' slope"):below(bob + 0.015)
end)

for way, start in pairs { up = { 0, 0 }, down = { 7, 180 } } do
  mr.test("feet find the middle of each stair on the way " .. way, function()
    mr.ground.stairs { position = v(0, 0, 1), steps = 22, rise = 0.15, run = 0.32 }
    local place = v(0, mr.ground.height(0, start[1]), start[1])
    local _, hero = twins({ grounded = true, position = place, yaw = start[2] }, "walk", { match_speed = true })
    hero.velocity = hero.forward * 1.1
    local stood, last = 0, {}
    mr.wait(1.5)
    for _ = 1, 200 do
      mr.wait()
      for _, side in ipairs { "left", "right" } do
        local ankle, toes = hero:joint(side .. "_foot").position, hero:joint(side .. "_toes").position
        if last[side] and last[side]:distance(toes) < 1e-3 and ankle.y - toes.y < 0.09 then
          stood = stood + 1
          mr.expect(mr.ground.height(0, ankle.z), "the tread under the ankle"):equals(mr.ground.height(0, toes.z))
          mr.expect((ankle:lerp(toes, 0.5).z - 1) % 0.32, "the foot's place on its tread"):near(0.16, 0.05)
        end
        last[side] = toes
      end
    end
    mr.expect(stood):above(30)
  end)
end

for _, clip in ipairs { "attack", "jump", "wave", "get_up" } do
  mr.test("keeps the footwork of " .. clip, function()
    local _, hero = twins({ root_motion = true, grounded = true }, clip, { loop = false })
    local motion = mr.watch(hero)
    mr.wait(3)
    mr.expect(motion):feet_deviate_under(0.08, 0.02)
    mr.expect(motion):knees_pop_at_most(1)
  end)
end

mr.test("a foot that an earlier modifier lifts is let go", function()
  local hero = mr.character("hero", { params = { kick = 0 } })
  hero:play("idle")
  hero:ik("kick", { to = "left_foot", target = v(0.1, 0.5, 0.5), weight = "kick" })
  hero:feet("feet", {})
  for tick = 1, 60 do
    hero.params.kick = math.min(tick / 20, 1)
    mr.wait()
  end
  mr.expect(hero:joint("left_foot").position):near(v(0.1, 0.5, 0.5), 0.02)
end)

mr.test("a body that skids is not stepped after", function()
  local _, hero = twins({ velocity = v(0, 0, 6) }, "idle")
  mr.wait(0.5)
  local motion = mr.watch(hero)
  mr.wait(1)
  mr.expect(motion):feet_deviate_under(0.01)
end)

for _, file in ipairs { "sole_at_the_toes", "feet_from_the_root" } do
  mr.test(file .. " keeps its feet still", function()
    local clips = { walk = { file = mr.bundled, name = "walk" } }
    local options = { model = "fixtures/rigs/" .. file .. ".glb", clips = clips, velocity = v(0, 0, 1.4) }
    local _, hero = twins(options, "walk", { match_speed = true })
    mr.wait(1)
    local motion = mr.watch(hero)
    mr.wait(4)
    mr.expect(motion):slides_under(0.04)
  end)
end

mr.test("ik reaches with a foot that hangs from the root", function()
  local hero = mr.character("hero", { model = "fixtures/rigs/feet_from_the_root.glb" })
  hero:ik("step", { to = "left_foot", target = v(0.1, 0.3, 0.2) })
  mr.wait(1)
  mr.expect(hero:joint("left_foot").position):near(v(0.1, 0.3, 0.2), 0.001)
end)

mr.test("feet ride a platform that moves and turns", function()
  local lift = mr.ground.box { size = { 4, 0.3, 4 } }
  local hero = mr.character("hero", { controller = {}, position = v(1, 0.3, 0) })
  hero:play("idle")
  hero:feet("feet", {})
  mr.wait(0.5)
  local motion = mr.watch(hero)
  for tick = 1, 180 do
    lift.position, lift.yaw = v(tick / 60, tick / 120, 0), tick / 2
    mr.wait()
  end
  mr.expect(hero.position.y):near(1.8, 0.02)
  mr.expect(motion):feet_deviate_under(0.02)
end)

--- Builds a beast that stands on pairs of legs with three bones each.
local function beast(pairs_of_legs)
  local joints, shapes, paws = { { name = "body", position = v(0, 0.6, 0) } }, {}, {}
  for row = 1, pairs_of_legs do
    for _, side in ipairs { 1, -1 } do
      local id, x, z = row .. (side > 0 and "_L" or "_R"), 0.15 * side, 0.5 - (row - 1) / (pairs_of_legs - 1)
      local parent = "body"
      for _, bone in ipairs { { "thigh", 0.6, 0 }, { "shin", 0.4, 0.1 }, { "hock", 0.2, -0.06 }, { "paw", 0.03, 0 } } do
        local name = bone[1] .. id
        table.insert(joints, { name = name, parent = parent, position = v(x, bone[2], z + bone[3]) })
        table.insert(shapes, { shape = "sphere", joint = name, radius = 0.03 })
        parent = name
      end
      table.insert(paws, parent)
    end
  end
  table.insert(shapes, { shape = "sphere", joint = "body", radius = v(0.2, 0.15, 0.6) })
  return mr.model { joints = joints, shapes = shapes }, paws
end

for _, pairs_of_legs in ipairs { 2, 4 } do
  mr.test("a beast on " .. 2 * pairs_of_legs .. " legs pitches to a ramp and steps as it is moved", function()
    mr.ground.ramp { position = v(0, 0, -3), length = 10, width = 6, angle = 15 }
    local model, paws = beast(pairs_of_legs)
    local hero = mr.character("beast", { model = model, grounded = true })
    hero:feet("feet", {})
    mr.wait(0.5)
    local motion = mr.watch(hero)
    hero.velocity = v(0, 0, 0.25)
    mr.wait(4)
    hero.velocity = v(0, 0, 0)
    mr.wait(2.5)
    mr.expect(motion):slides_under(0.25)
    for _, paw in ipairs(paws) do
      local at = hero:joint(paw).position
      mr.expect(at.y - mr.ground.height(at.x, at.z), paw):near(0.03, 0.01)
    end
    local along = hero:joint("thigh1_L").position - hero:joint("thigh" .. pairs_of_legs .. "_L").position
    mr.expect(math.deg(math.atan(along.y, along.z)), "the body's pitch"):near(15, 1)
  end)
end

mr.test("a model with no legs is refused with advice", function()
  local stalk = mr.character("stalk", { model = "stalk_metres.gltf" })
  mr.expect(function()
    stalk:feet("feet", {})
  end):fails("the model has no legs")
end)

for _, clip in ipairs { "attack_1", "attack_3", "dodge", "rifle_2" } do
  mr.test("the footwork of " .. clip .. " is kept when its root motion goes through a controller", function()
    local hero = mr.character("hero", { root_motion = true, controller = {} })
    hero:layer("body", { gaits = { "idle", "walk", "run" } })
    hero:feet("feet", {})
    mr.wait(0.3)
    local motion = mr.watch(hero)
    hero:play(clip, { loop = false, duration = 0.1 }):wait()
    mr.expect(motion):feet_deviate_under(0.15, 0.04)
  end)
end
