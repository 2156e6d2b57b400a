local mr = require "moonrig"
local v = mr.vec3

local ORIGIN, X, Z = v(0, 0, 0), v(1, 0, 0), v(0, 0, 1)

---Joints `j0`, `j1` and so on, straight up from the origin.
local function pole_of(name, bones, length)
  local joints = { { name = "j0" } }
  for i = 1, bones do
    joints[i + 1] = { name = "j" .. i, parent = "j" .. i - 1, position = v(0, i * length, 0) }
  end
  return mr.character(name, { model = mr.model { joints = joints }, params = { goal = v(0, 0.4, 0) } })
end

local function at(character, joint)
  return character:joint(joint).position
end

local function degrees_between(a, b)
  return math.deg(math.atan(a:cross(b):length(), a:dot(b)))
end

for name, pole in pairs { ["through its pole"] = v(2, 0, 0), ["with no pole"] = false } do
  mr.test("an elbow neither jumps, twists nor stretches on a circle " .. name, function()
    local arm = pole_of("arm", 2, 0.3)
    arm:ik("reach", { to = "j2", target = "goal", pole = pole or nil })
    local last
    for degrees = 0, 720 do
      arm.params.goal = v(0, 0.4, 0):rotated("z", degrees)
      mr.wait()
      local elbow, hand = at(arm, "j1"), at(arm, "j2")
      mr.expect(hand):near(arm.params.goal, 0.001)
      mr.expect(elbow:length()):near(0.3, 1e-5)
      mr.expect(elbow:distance(hand)):near(0.3, 1e-5)
      mr.expect(elbow):near(last or elbow, 0.02)
      for _, joint in ipairs { "j0", "j1" } do
        mr.expect(degrees_between(arm:joint(joint).rotation * X, hand:cross(elbow))):below(1)
      end
      last = elbow
    end
  end)
end

mr.test("a limb reaches as far as it can, and a soft one eases into it", function()
  local hard, soft = pole_of("hard", 2, 0.3), pole_of("soft", 2, 0.3)
  hard:ik("reach", { to = "j2", target = "goal" })
  soft:ik("reach", { to = "j2", target = "goal", soft = 0.1 })
  for centimetres = 0, 100 do
    local distance = centimetres / 100
    hard.params.goal, soft.params.goal = X * distance, X * distance
    mr.wait()
    mr.expect(at(hard, "j2")):near(X * math.min(distance, 0.6), 0.001)
    mr.expect(at(soft, "j2").x):near(distance < 0.54 and distance or 0.6 - 0.06 * math.exp(9 - distance / 0.06), 0.001)
  end
end)

mr.test("a weight of 0, or a target where the hand is, changes nothing", function()
  local plain, idle, same = mr.character("plain", {}), mr.character("idle", {}), mr.character("same", {})
  idle:ik("reach", { to = "left_hand", target = Z, weight = 0 })
  idle:ik("bend", { from = "spine", to = "head", target = Z, weight = 0 })
  idle:look_at("look", { target = X, weight = 0 })
  same:ik("reach", { to = "left_hand", target = { joint = "left_hand" } })
  for _, character in ipairs { plain, idle, same } do
    character:play("run")
  end
  for _ = 1, 40 do
    mr.wait()
    mr.expect(at(idle, "left_hand")):equals(at(plain, "left_hand"))
    mr.expect(at(same, "left_lower_arm")):near(at(plain, "left_lower_arm"), 0.002)
  end
end)

mr.test("the hinge points at the pole, and the end can keep its rotation", function()
  local arm = pole_of("arm", 2, 0.3)
  arm:ik("reach", { to = "j2", target = "goal", pole = "-vec3(1, 0, 0) * 2 + goal / 2", keep_rotation = true })
  mr.wait()
  mr.expect(at(arm, "j1")):near(v(-math.sqrt(0.05), 0.2, 0), 1e-4)
  mr.expect(arm:joint("j2").rotation:angle()):below(0.1)
end)

mr.test("a bow-legged knee bends forward", function()
  local joints = {
    { name = "left_upper_leg", position = v(0, 0.9, 0) },
    { name = "left_lower_leg", parent = "left_upper_leg", position = v(0.025, 0.45, -0.005) },
    { name = "left_foot", parent = "left_lower_leg", position = ORIGIN },
  }
  local leg = mr.character("leg", { model = mr.model { joints = joints } })
  leg:ik("lift", { to = "left_foot", target = v(0, 0.3, 0) })
  mr.wait()
  mr.expect(at(leg, "left_foot")):near(v(0, 0.3, 0), 0.001)
  mr.expect(at(leg, "left_lower_leg")):near(v(0, 0.6, 0.335), 0.06)
end)

mr.test("its own joint is read in this tick, and another's from the last", function()
  local early = pole_of("early", 2, 1)
  local hero = mr.character("hero", { velocity = v(0.3, 0, 0) })
  local late = pole_of("late", 2, 1)
  hero:play("walk")
  hero:ik("grip", { to = "left_hand", target = { joint = "chest", offset = v(0, 0, 0.3) } })
  early:ik("touch", { to = "j2", target = { character = hero, joint = "right_hand" } })
  late:ik("touch", { to = "j2", target = { character = hero, joint = "right_hand" } })
  for _ = 1, 30 do
    local hand = at(hero, "right_hand")
    mr.wait()
    mr.expect(at(early, "j2")):near(hand, 0.001)
    mr.expect(at(late, "j2")):near(hand, 0.001)
    local chest = hero:joint("chest")
    mr.expect(at(hero, "left_hand")):near(chest.position + chest.rotation * v(0, 0, 0.3), 0.001)
  end
end)

mr.test("a chain reaches within its limits, smoothly", function()
  local chain, limits =
    pole_of("chain", 6, 0.2), { j0 = 60, j1 = { axis = "x", min = -10, max = 50 }, j2 = 40, j3 = 40 }
  chain:ik("reach", { from = "j0", to = "j6", target = "goal", limit = 40, limits = limits })
  chain.params.goal = v(0, 0.8, 0.6)
  mr.wait()
  local motion, strict = mr.watch(chain, { limits = limits }), mr.watch(chain, { limits = { j2 = 5 } })
  for degrees = 0, 360, 2 do
    chain.params.goal = v(0, 0.8, 0.6):rotated("y", degrees)
    mr.wait()
    mr.expect(at(chain, "j6")):near(chain.params.goal, 0.001)
  end
  mr.expect(motion):never_pops()
  mr.expect(motion):stays_within_limits()
  mr.expect(function()
    mr.expect(strict):stays_within_limits()
  end):fails("'j2' was")
end)

mr.test("a straight chain buckles to get shorter, and one that can't reach holds still", function()
  local short, far, stiff = pole_of("short", 5, 0.2), pole_of("far", 5, 0.2), pole_of("stiff", 5, 0.2)
  short:ik("reach", { from = "j0", to = "j5", target = v(0, 0.6, 0) })
  far:ik("reach", { from = "j0", to = "j5", target = X * 50 })
  stiff:ik("reach", { from = "j0", to = "j5", target = v(0.3, 0, 0), limit = 15 })
  mr.wait(2)
  mr.expect(at(short, "j5")):near(v(0, 0.6, 0), 0.001)
  mr.expect(at(far, "j5")):near(X, 0.005)
  local before = at(stiff, "j5")
  mr.wait()
  mr.expect(at(stiff, "j5")):near(before, 1e-4)
  mr.expect(before.x):above(0.6)
end)

mr.test("bones of no length, and targets on the joint itself, give a pose", function()
  for index, length in ipairs { 0, 0.3 } do
    local rig = pole_of("rig" .. index, 4, length)
    rig:ik("limb", { from = "j0", to = "j2", target = ORIGIN, pole = ORIGIN, soft = 0.5 })
    rig:ik("chain", { from = "j1", to = "j4", target = { joint = "j1" } })
    rig:look_at("look", { joints = { j0 = 1, j1 = 1 }, target = { joint = "j1" } })
    mr.wait(0.1)
    mr.expect(at(rig, "j1"):length()):near(length, 1e-5)
  end
end)

local function facing(character, joint)
  return character:joint(joint).rotation * Z
end

mr.test("the head faces the target, the spine helps, and the eyes go past the limit", function()
  local hero = mr.character("hero", { params = { goal = v(2, 2.5, 1) } })
  hero:play("idle")
  hero:look_at("look", { target = "goal", yaw = 70, damping = 0 })
  mr.wait(0.2)
  local eyes = at(hero, "left_eye"):lerp(at(hero, "right_eye"), 0.5)
  mr.expect(degrees_between(facing(hero, "head"), hero.params.goal - eyes)):below(0.5)
  mr.expect(degrees_between(facing(hero, "upper_chest"), facing(hero, "hips"))):near(24, 6)
  hero.params.goal = at(hero, "head") + hero:joint("hips").rotation * Z:rotated("y", 85) * 20
  mr.wait(0.1)
  mr.expect(degrees_between(facing(hero, "head"), facing(hero, "hips"))):near(70, 0.5)
  mr.expect(degrees_between(facing(hero, "left_eye"), hero.params.goal - at(hero, "left_eye"))):below(0.1)
end)

mr.test("a target that passes behind takes the head round by the front, even with no damping", function()
  local hero = mr.character("hero", { params = { goal = v(0, 1.6, 3) } })
  hero:look_at("look", { target = "goal", damping = 0 })
  local last = Z
  for degrees = 0, 360 do
    hero.params.goal = v(0, 1.6, 3):rotated("y", degrees)
    mr.wait()
    mr.expect(degrees_between(facing(hero, "head"), last)):below(4)
    last = facing(hero, "head")
    mr.expect(degrees_between(last, Z)):below(100.1)
  end
end)

mr.test("a turret with no limit goes the short way round", function()
  local turret = pole_of("turret", 1, 1)
  turret.params.goal = v(0.1, 0, -1)
  turret:look_at("aim", { joints = { j0 = 1 }, axis = "x", yaw = 180, target = "goal" })
  mr.wait()
  turret.params.goal = v(-0.1, 0, -1)
  for _ = 1, 60 do
    mr.wait()
    mr.expect((turret:joint("j0").rotation * X).z):below(-0.99)
  end
  mr.expect(turret:joint("j0").rotation * X):near(turret.params.goal:normalized(), 0.001)
end)

for _, rate in ipairs { 7, 60, 240 } do
  mr.test("a warped clip lands on its mark at " .. rate .. " ticks a second", { rate = rate }, function()
    for _, clip in ipairs { "attack_3", "dodge", "jump" } do
      local hero = mr.character(clip, { root_motion = true, yaw = 350 })
      hero:layer("body", { clip = "idle" })
      mr.wait(0.3)
      local motion, playing = mr.watch(hero), hero:play(clip, { loop = false })
      hero:warp { position = v(0.5, 0.2, 1), yaw = 40 }
      playing:wait()
      mr.wait(0.5)
      mr.expect(hero.position, clip):near(v(0.5, 0.2, 1), 0.001)
      mr.expect(hero.yaw, clip):near(400, 0.01)
      if rate >= 60 then
        mr.expect(motion):never_pops()
      end
    end
  end)
end

mr.test("a warp can land early, and ends when its clip is cut off", function()
  local early, cut = mr.character("early", { root_motion = true }), mr.character("cut", { root_motion = true })
  early:play("attack_3", { loop = false })
  early:warp { position = X, by = 0.4 }
  cut:play("jump", { loop = false })
  cut:warp { position = X * 1.7 }
  mr.wait(0.4)
  mr.expect(early.position):near(X, 0.001)
  cut:play("idle")
  mr.wait(2)
  mr.expect(cut.position):near(X * 0.4, 0.02)
end)

mr.test("a warp makes up its weight's share of the miss", function()
  local function landing(name, weight)
    local hero = mr.character(name, { root_motion = true, params = { pull = 0.5 } })
    hero:play("attack_3", { loop = false })
    hero:warp { position = X, weight = weight }
    return hero
  end
  local free, half = landing("free", 0), landing("half", "pull")
  local whole = landing("whole", function()
    return 1
  end)
  mr.wait(2)
  mr.expect(free.position.x):near(0, 0.001)
  mr.expect(whole.position):near(X, 0.001)
  mr.expect(half.position):near((free.position + X) / 2, 0.001)
end)

mr.test("mistakes are refused", function()
  local hero, rig = mr.character("hero", {}), pole_of("rig", 4, 0.2)
  for words, options in pairs {
    ["'target' is missing"] = { to = "j2" },
    ["no two bones above"] = { to = "j1", target = X },
    ["'j1' is not below 'j3'"] = { from = "j3", to = "j1", target = X },
    ["'pole' is for two bones"] = { from = "j0", to = "j4", target = X, pole = X },
    ["not one that this chain turns"] = { to = "j2", target = X, limits = { j2 = 10 } },
    ["above its 'max'"] = { to = "j2", target = X, limit = { axis = "x", min = 5, max = 0 } },
    ["expected a vector"] = { to = "j2", target = "goal.x" },
    ["found a vector"] = { to = "j2", target = "goal + 1" },
    ["unknown joint 'haed'"] = { to = "j2", target = { character = hero, joint = "haed" } },
  } do
    mr.expect(function()
      rig:ik("reach", options)
    end):fails(words)
  end
  mr.expect(function()
    rig:look_at("look", { target = X })
  end):fails("found no head")
  mr.expect(function()
    hero:look_at("look", { target = X, joints = { left_hand = 1, right_hand = 1 } })
  end):fails("is not below")
end)

for name, options in pairs {
  limb = { to = "j2", target = v(1.3, 0.9, 0.2), soft = 0.3 },
  chain = { from = "j0", to = "j4", target = v(1.5, 1.3, 0.4), limit = 50, limits = { j1 = { axis = "x", min = 0 } } },
  look = { joints = { j1 = 1, j3 = 2 }, target = { joint = "j0", offset = v(1, 2, 1) } },
} do
  mr.test("a " .. name .. " is the same in centimetres under a scaled and turned parent", function()
    local rigs = {}
    for index, unit in ipairs { "metres", "centimetres" } do
      local rig = mr.character(unit, { model = "stalk_" .. unit .. ".gltf", position = X, yaw = 30 })
      rig:wave("sway", { joint = "j0", axis = "z", amplitude = 20 })
      rig[name == "look" and "look_at" or "ik"](rig, name, options)
      rigs[index] = rig
    end
    for _ = 1, 60 do
      mr.wait()
      for joint = 1, 4 do
        mr.expect(at(rigs[2], "j" .. joint)):near(at(rigs[1], "j" .. joint), 0.001)
      end
    end
    mr.expect(at(rigs[1], "j4"):distance(v(1, 1.8, 0))):above(0.2)
  end)
end

mr.test("a limb whose lower bone is all but gone still points at its target", function()
  local joints = {
    { name = "top" },
    { name = "middle", parent = "top", position = v(0, 1, 0) },
    { name = "tip", parent = "middle", position = v(0, 1.00001, 0) },
  }
  local arm = mr.character("arm", { model = mr.model { joints = joints } })
  arm:ik("reach", { to = "tip", target = v(0.5, 0, 0) })
  mr.wait()
  mr.expect(at(arm, "tip")):near(X, 0.02)
end)

mr.test("a chain follows a moving target that it can't reach, with no jitter", function()
  local chain = pole_of("chain", 8, 0.2)
  chain:ik(
    "reach",
    { from = "j0", to = "j8", target = "vec3(3 * sin(state_time), 1, 3 * cos(state_time))", limit = 40 }
  )
  mr.wait(1)
  local before, last = at(chain, "j4"), nil
  for _ = 1, 300 do
    mr.wait()
    local move = at(chain, "j4") - before
    mr.expect(move):near(last or move, 0.0005)
    before, last = at(chain, "j4"), move
  end
end)

mr.test("a target that passes through the shoulder does not spin the arm round", function()
  local hero = mr.character("hero", { params = { at = mr.vec3() } })
  hero:ik("arm", { to = "left_hand", target = "at" })
  local shoulder = hero:joint("left_upper_arm").position
  hero.params.at = shoulder + mr.vec3(0.002, 0, -0.3)
  mr.wait(0.5)
  local motion = mr.watch(hero)
  for tick = -20, 20 do
    hero.params.at = shoulder + mr.vec3(0.002, 0, 0.015 * tick)
    mr.wait()
  end
  mr.wait(0.3)
  mr.expect(motion):never_pops()
  mr.expect(hero:joint("left_hand").position):near(hero.params.at, 0.001)
end)
