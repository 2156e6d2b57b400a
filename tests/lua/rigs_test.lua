-- Rigs as exporters leave them. tests/it/rig_sweep.rs tries such faults in pairs.
local mr = require "moonrig"
local v = mr.vec3

local function file(name)
  return "fixtures/rigs/" .. name
end

local WALK = { file = mr.bundled, name = "walk" }
local STRIDE = file "stride.glb"

local function lowest_toe(hero)
  local lowest = math.huge
  for _ = 1, 60 do
    mr.wait()
    lowest = math.min(lowest, hero:joint("left_toes").position.y)
  end
  return lowest
end

local function gap(hero, a, b)
  return hero:joint(a).position:distance(hero:joint(b).position)
end

for _, name in ipairs { "y_up.bvh", "z_up.bvh", "offsets_along_bones.bvh" } do
  mr.test(name .. " walks upright", function()
    local hero = mr.character("hero", { clips = { walk = file(name) } })
    hero:play("walk", { loop = false })
    mr.wait(1.1)
    local hips, head = hero:joint("hips").position, hero:joint("head").position
    mr.expect(head.y - hips.y, "head above hips"):above(0.4)
    mr.expect(hips.z, "travel"):near(1.15, 0.2)
  end)

  mr.test(name .. " stands as a model, and takes a borrowed walk", function()
    local hero = mr.character("hero", { model = file(name), height = 1.8, clips = { walk = WALK } })
    mr.expect(hero):stands()
    hero:play "walk"
    mr.expect(lowest_toe(hero)):near(0.02, 0.04)
    mr.expect(hero:joint("head").position.y):near(1.6, 0.1)
  end)
end

mr.test("a rest pose that is centred on the origin puts every clip on the floor", function()
  local model = file "rest_centred_on_origin.glb"
  local own, borrower =
    mr.character("own", { model = model }), mr.character("b", { model = model, clips = { walk = WALK } })
  local lender = mr.character("lent", { clips = { own = model } })
  for hero, clip in pairs { [own] = "own", [borrower] = "walk", [lender] = "own" } do
    hero:play(clip)
    mr.expect(lowest_toe(hero), hero.name):near(0.02, 0.06)
  end
end)

mr.test("hips that rest turned do not walk askew", function()
  local hero = mr.character("hero", { model = file "rest_with_hips_turned.glb", clips = { STRIDE } })
  hero:play("stride", { loop = false })
  mr.wait(1.1)
  local across = hero:joint("left_upper_leg").position - hero:joint("right_upper_leg").position
  mr.expect(across:normalized()):near(v(1, 0, 0), 0.03)
  mr.expect(hero:joint("hips").position.x):near(0, 0.02)
end)

mr.test("a root that rests in a frame of its own clip still takes a borrowed clip's travel", function()
  local hero = mr.character("hero", { model = file "rest_with_root_moved.glb", root_motion = true, clips = { STRIDE } })
  hero:play "stride"
  mr.wait(2)
  mr.expect(hero.position.z):near(2.18, 0.1)
end)

for name, options in pairs {
  ["root motion"] = { root_motion = true, clip = "stride" },
  ["a clip in place"] = { clip = "stride", in_place = true },
  ["a clip that travels"] = { clip = "stride" },
  ["a jump"] = { clip = "jump" },
} do
  mr.test("Rigify's deform bones hold together in " .. name, function()
    local hero = mr.character("hero", {
      model = file "rigify_deform_bones.glb",
      clips = { STRIDE, jump = { file = mr.bundled, name = "jump" } },
      root_motion = options.root_motion,
    })
    hero:play(options.clip, { in_place = options.in_place })
    for _ = 1, 58 do
      mr.wait()
      mr.expect(gap(hero, "DEF-spine", "DEF-thigh.L")):near(0.1237, 0.001)
      mr.expect(gap(hero, "DEF-shin.L", "DEF-foot.L")):near(0.4542, 0.001)
      mr.expect(gap(hero, "DEF-spine.003", "DEF-shoulder.L")):near(0.159, 0.001)
      mr.expect(gap(hero, "DEF-spine", "DEF-pelvis.L")):near(0, 0.001)
    end
  end)
end

for _, name in ipairs { "shoulder_mirrored.glb", "chest_scaled_unevenly.glb" } do
  mr.test(name .. " reaches, waves and falls as a plain rig does", function()
    local reacher, waver = mr.character("r", { model = file(name) }), mr.character("w", { model = file(name) })
    local faller, target = mr.character("f", { model = file(name) }), v(-0.3, 1.2, 0.35)
    reacher:ik("reach", { to = "right_hand", target = target })
    waver:wave("bend", { joint = "right_lower_arm", axis = "y", amplitude = 0, offset = 60 })
    local ragdoll = faller:ragdoll("body", {})
    mr.wait()
    ragdoll:limp()
    mr.wait(2)
    mr.expect(reacher:joint("right_hand").position):near(target, 0.001)
    mr.expect(waver:joint("right_hand").position.z):near(0.22, 0.005)
    mr.expect(faller:joint("right_hand").position.y):near(0.1, 0.12)
    mr.expect(gap(faller, "right_lower_arm", "right_hand")):near(0.26, 0.001)
  end)
end

mr.test("IK reaches through a scale that is animated unevenly", function()
  for index, options in ipairs { {}, { from = "left_shoulder" } } do
    local hero, target = mr.character("hero" .. index, {}), v(0.3, 1.15, 0.25)
    hero:wave("swell", { joint = "chest", channel = "scale", axis = "x", amplitude = 0.3, offset = 0.4 })
    hero:wave("stretch", { joint = "left_upper_arm", channel = "scale", axis = "y", amplitude = 0, offset = 0.3 })
    hero:ik("reach", { from = options.from, to = "left_hand", target = target })
    for _ = 1, 10 do
      mr.wait(0.1)
      mr.expect(hero:joint("left_hand").position):near(target, 0.001)
    end
  end
end)

mr.test("vertical root motion climbs on through a loop, also off the ground", function()
  for index, grounded in ipairs { false, true } do
    local hero = mr.character("hero" .. index, { model = file "climber.glb", root_motion = true, grounded = grounded })
    hero:play("climb", { vertical_root_motion = true })
    mr.wait(2.9)
    mr.expect(hero.position.y):near(0.6 * 2.9, 0.01)
    mr.expect(hero:joint("hips").position.y):near(0.95 + 0.6 * 2.9, 0.01)
  end
end)

mr.test("a borrowed climb rises by the borrower's legs, and stays put in place", function()
  local clips = { climb = { file = file "climber.glb", vertical_root_motion = true } }
  local hero, still =
    mr.character("hero", { clips = clips, root_motion = true }), mr.character("still", { clips = clips })
  hero:play "climb"
  still:play("climb", { in_place = true })
  mr.wait(2.9)
  mr.expect(hero.position.y):near(0.6 * 2.9, 0.2)
  mr.expect(hero:joint("hips").position - hero.position):near(still:joint("hips").position, 0.001)
  mr.expect(still):stands()
end)

mr.test("a script corrects each guess", function()
  local function hips(name, model, humanoid)
    return mr.character(name, { model = file(model), humanoid = humanoid })
  end
  local lying = hips("up", "z_up.bvh", { up = "y", floor = 0, rest = "nodes" })
  mr.expect(lying:joint("head").position - lying:joint("hips").position):near(v(0, 0, 61), 0.1)
  mr.expect(hips("floor", "shoulder_mirrored.glb", { floor = -1 }):joint("hips").position.y):near(1.95, 0.001)
  mr.expect(hips("rest", "rest_centred_on_origin.glb", { rest = "nodes" }):joint("hips").position.y):near(0.09, 0.001)
  mr.expect(hips("facing", "climber.glb", { facing = "-z" }):joint("left_hand").position.x):below(-0.7)

  local loose = hips("loose", "rigify_deform_bones.glb", { parents = false })
  local stated =
    hips("stated", "rigify_deform_bones.glb", { parents = { ["DEF-pelvis.L"] = false, ["DEF-breast.L"] = "head" } })
  local before = stated:joint("DEF-breast.L").position
  for _, hero in ipairs { loose, stated } do
    hero:wave("lift", { joint = "hips", channel = "translation", axis = "y", amplitude = 0, offset = 1 })
  end
  stated:wave("lift head", { joint = "head", channel = "translation", axis = "y", amplitude = 0, offset = 1 })
  mr.wait()
  mr.expect(gap(loose, "hips", "left_upper_leg")):above(0.9)
  mr.expect(gap(stated, "hips", "left_upper_leg")):near(0.1237, 0.001)
  mr.expect(gap(stated, "hips", "DEF-pelvis.L")):near(1, 0.001)
  mr.expect(stated:joint("DEF-breast.L").position - before):near(v(0, 2, 0), 0.001)
end)

mr.test("a correction that can't hold says why", function()
  for words, humanoid in pairs {
    ["can't face z, as its up axis is z"] = { up = "z", facing = "z" },
    ["'hips' can't hang from 'head', which hangs from it"] = { parents = { hips = "head" } },
    ["did you mean 'Head'"] = { parents = { Heda = "hips" } },
    ["needs a skin"] = { rest = "bind" },
  } do
    mr.expect(function()
      mr.character("hero", { model = file "z_up.bvh", humanoid = humanoid })
    end):fails(words)
  end
end)

mr.test("a character that is sunk, afloat, lying down or in pieces does not stand", function()
  local faults = {
    ["is sunk"] = { joint = "hips", channel = "translation", axis = "y", offset = -0.3 },
    ["floats"] = { joint = "hips", channel = "translation", axis = "y", offset = 0.6 },
    ["is lying down"] = { joint = "hips", axis = "x", offset = 90 },
    ["is in pieces"] = { joint = "left_lower_arm", channel = "translation", axis = "x", offset = 0.4 },
  }
  for words, wave in pairs(faults) do
    local hero = mr.character(words, {})
    mr.expect(hero):stands()
    wave.amplitude = 0
    hero:wave("fault", wave)
    mr.wait()
    mr.expect(function()
      mr.expect(hero):stands()
    end):fails(words)
  end
end)
