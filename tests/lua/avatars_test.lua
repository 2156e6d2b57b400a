local mr = require "moonrig"

local v = mr.vec3
local SENTENCE = "Maybe Bob will move my blue boots from the room."

local function fixture(name, character)
  return mr.character(character or name, { model = "fixtures/" .. name .. ".gltf" })
end

local function span(character, from, to)
  return character:joint(to).position - character:joint(from).position
end

mr.test("a VRM spring chain curls as its specification says, from the first tick", function()
  local chain = fixture("vrm_spring_chain")
  for _, seconds in ipairs { 0.02, 6 } do
    mr.wait(seconds)
    mr.expect(span(chain, "j0", "j6"), "the tip"):near(v(0.395, -0.413, 0), 0.002)
  end
end)

for _, rate in ipairs { 24, 60, 144 } do
  mr.test("a VRM spring swings alike at " .. rate .. " ticks a second", { rate = rate }, function()
    local chain = fixture("vrm_spring_chain")
    mr.wait(0.5)
    chain.velocity = v(0, 0, 1)
    mr.wait(0.25)
    mr.expect(span(chain, "j0", "j6"), "the tip"):near(v(0.291, -0.297, -0.385), 0.003)
  end)
end

mr.test("neither the motion of its centre nor a teleport swings a VRM spring", function()
  local centred, plain = fixture("vrm_spring_chain_centred"), fixture("vrm_spring_chain")
  mr.wait(1)
  local hanging = span(plain, "j0", "j6")
  centred.velocity = v(0, 0, 3)
  plain:teleport(v(0, 0, 0.2))
  mr.wait(0.1)
  mr.expect(span(centred, "j0", "j6")):near(hanging, 1e-3)
  mr.expect(span(plain, "j0", "j6")):near(hanging, 1e-3)
end)

mr.test("constraints follow the posed body in dependency order, and springs hang from them", function()
  local rig, rest = fixture("node_constraints"), fixture("node_constraints", "rest")
  local axis = "x"
  rig:modifier("turn", {
    apply = function(pose)
      pose:rotate("arm", axis, 60)
    end,
  })
  local function turn(joint)
    return rig:joint(joint).rotation:angle(rest:joint(joint).rotation)
  end
  mr.wait()
  mr.expect(turn("twist"), "half of a roll"):near(30, 0.1)
  mr.expect(rig:joint("twist").rotation * v(1, 0, 0)):near(v(0, 0.866, 0.5), 1e-3)
  mr.expect(turn("copy")):near(60, 0.1)
  mr.expect(rig:joint("copy").rotation * v(1, 0, 0), "the copy's own axis"):near(v(0, 0, -1), 1e-3)
  mr.expect(turn("copy_of_copy")):near(30, 0.1)
  axis = "z"
  mr.wait(3)
  mr.expect(turn("twist"), "the roll in a swing"):near(0, 0.1)
  mr.expect(span(rig, "sleeve", "cuff")):near(span(rig, "arm", "hand") * 0.5, 1e-4)
  mr.expect(span(rig, "cuff", "tassel")):near(v(0, -0.2, 0), 1e-3)
end)

mr.test("a VRM's eye joints keep to its own ranges, unless the script gives a limit", function()
  local function eyes(name, target, limit)
    local avatar = fixture("vrm_eye_ranges", name)
    avatar:look_at("look", { target = target, yaw = 0, pitch = 0, eyes = limit })
    mr.wait()
    local function sight(eye)
      local way = avatar:joint(eye).rotation * v(0, 0, 1)
      return v(math.deg(math.atan(way.x, way.z)), math.deg(math.asin(way.y)), 0)
    end
    return sight("left_eye"), sight("right_eye")
  end
  local left, right = eyes("aside", v(1, 1.6, 1))
  mr.expect(left):near(v(6, 0, 0), 0.01)
  mr.expect(right):near(v(3, 0, 0), 0.01)
  mr.expect((eyes("above", v(0, 2.6, 1)))):near(v(0, 4, 0), 0.01)
  mr.expect((eyes("below", v(0, 0.6, 1)))):near(v(0, -4, 0), 0.01)
  mr.expect((eyes("limited", v(1, 1.6, 1), 25))):near(v(25, 0, 0), 0.01)
end)

mr.test("a glance does not take a VRM's eyes past their range", function()
  local avatar, highest = fixture("vrm_eye_ranges"), 0
  avatar:look_at("look", { target = v(0, 3, 1), yaw = 0, pitch = 0 })
  avatar:glance("glance", { amount = 10, every = 0.2 })
  while mr.time() < 3 do
    mr.wait()
    highest = math.max(highest, math.deg(math.asin((avatar:joint("left_eye").rotation * v(0, 0, 1)).y)))
  end
  mr.expect(highest):near(4, 0.01)
end)

mr.test("an expression keeps its binds when a morph has its name", function()
  local face = fixture("expression_named_as_morph")
  face:wave("blink", { morph = "blink", amplitude = 0, offset = 1 })
  mr.wait()
  mr.expect(face:morph "lash_close"):near(1, 0.01)
  mr.expect(face:morph "blink#2"):near(0.6, 0.01)
end)

mr.test("an emotion takes a whole-face morph or its parts, never both", function()
  local face = fixture("emotions_whole_and_in_parts")
  face:emotion("mood", { happy = 1 })
  mr.wait(2)
  for _, part in ipairs { "BRW", "EYE", "MTH" } do
    mr.expect(face:morph "Fcl_ALL_Joy" + face:morph("Fcl_" .. part .. "_Joy"), part):near(1, 0.01)
  end
end)

mr.test("a blink leaves alone the eyes that a smile has shut", function()
  local face = mr.character("face", { model = "fixtures/emotions_whole_and_in_parts.gltf", params = { joy = 0 } })
  face:blink("blink", { shape = { Fcl_EYE_Sorrow = 1 }, every = 1 })
  face:emotion("mood", { happy = "joy", damping = 0.01 })
  for joy, deepest in pairs { [0] = 1, [0.25] = 0.75, [1] = 0 } do
    face.params.joy = joy
    mr.wait(0.5)
    local most = 0
    for _ = 1, 240 do
      mr.wait()
      most = math.max(most, face:morph "Fcl_EYE_Sorrow")
    end
    mr.expect(most):near(deepest, 0.02)
  end
end)

mr.test("a smile holds through speech, and the lips still close", function()
  local hero = mr.character("hero", {})
  hero:emotion("mood", { happy = 1 })
  hero:lipsync("mouth", { mode = "visemes" })
  mr.wait(1)
  local line, step, closest = hero:say { text = SENTENCE }, 0, 0
  while line.playing do
    local before = hero:morph "smile"
    mr.wait()
    step, closest = math.max(step, math.abs(hero:morph "smile" - before)), math.max(closest, hero:morph "viseme_PP")
    mr.expect(hero:morph "smile", "the smile"):above(0.69)
  end
  mr.expect(step, "its greatest change in a tick"):below(0.03)
  mr.expect(closest):above(0.99)
end)

mr.test("a mouth that hangs open in surprise shuts on m, and the brows stay up", function()
  local hero = mr.character("hero", {})
  hero:emotion("mood", { surprised = 1 })
  hero:lipsync("mouth", { mode = "visemes" })
  hero:say { cues = { { 0, 1, "PP" } } }
  mr.wait(0.5)
  mr.expect({ hero:morph "jawOpen", hero:morph "browUp" }):equals { 0, 1 }
end)

mr.test("a nod lifts the brows of a calm face, and not of an angry one", function()
  local lifts = {}
  for anger = 0, 1 do
    local hero = mr.character("hero" .. anger, {})
    hero:nod("nod", {})
    hero:lipsync("mouth", { mode = "visemes" })
    hero:emotion("mood", { angry = anger })
    local line = hero:say { text = SENTENCE }
    lifts[anger] = 0
    while line.playing do
      mr.wait()
      lifts[anger] = math.max(lifts[anger], hero:morph "browUp")
    end
  end
  mr.expect(lifts[0]):above(0.1)
  mr.expect(lifts[1]):equals(0)
end)

mr.test("an animation pointer moves a node", function()
  local thing = fixture("animation_pointer")
  thing:play("up", { loop = false })
  mr.wait(0.5)
  mr.expect(thing:joint("a").position.y):near(0.5, 0.02)
end)
