local mr = require "moonrig"
local v = mr.vec3

local function degrees_between(a, b)
  return math.deg(math.atan(a:cross(b):length(), a:dot(b)))
end

local function prop(name, options)
  options = options or {}
  options.model = mr.model { joints = { { name = "root" } }, shapes = { { shape = "box", size = 0.1 } } }
  return mr.character(name, options)
end

local function armed(options)
  local hero, rifle = mr.character("hero", options), prop("rifle")
  rifle:socket("grip", { position = v(0, -0.03, 0), rotation = mr.look_rotation("z", "-x") })
  rifle:socket("foregrip", { position = v(0, 0, 0.18), rotation = mr.look_rotation(v(-1, 0, 1), "-y") })
  rifle:socket("muzzle", { position = v(0, 0.05, 0.6) })
  rifle:attach(hero, "right_palm", { socket = "grip" })
  hero:layer("body", { clip = "run" })
  hero:layer("arms", { clip = "rifle_hold", mask = "spine" })
  return hero, rifle
end

local function expect_same(a, b, label)
  mr.expect(a.position, label):near(b.position, 0.001)
  mr.expect(a.rotation:angle(b.rotation), label):below(0.1)
end

mr.test("both hands stay on a weapon in every tick of a run with turns", function()
  local hero, rifle = armed { velocity = v(3, 0, 3), position = v(500, 0, 0) }
  hero:ik("off", { to = "left_palm", target = { character = rifle, socket = "foregrip" } })
  for _ = 1, 60 do
    hero.yaw = hero.yaw + 9
    mr.wait()
    expect_same(hero:socket("right_palm"), rifle:socket("grip"), "the right hand")
    expect_same(hero:socket("left_palm"), rifle:socket("foregrip"), "the left hand")
  end
end)

mr.test("a socket on a prop of a prop does not lag either", function()
  local hero, rifle = armed { velocity = v(0, 0, 4) }
  local handle = prop("handle", { scale = 2 })
  handle:socket("hold", { position = v(0, -0.02, 0), rotation = v(0, 0, 30) })
  handle:attach(rifle, "foregrip", { position = v(0, 0.01, -0.03), rotation = mr.rotation("y", 20) })
  hero:ik("off", { to = "left_palm", target = { character = handle, socket = "hold" } })
  for _ = 1, 30 do
    mr.wait()
    expect_same(hero:socket("left_palm"), handle:socket("hold"))
  end
end)

mr.test("a barrel points within a degree of targets near and far, also in their first tick", function()
  local hero, rifle = armed { params = { goal = v(0, 1, 5) }, yaw = 40 }
  hero:look_at("aim", { socket = { character = rifle, socket = "muzzle" }, target = "goal" })
  for _, distance in ipairs { 1.2, 3, 100 } do
    for yaw = -70, 70, 35 do
      for pitch = -30, 30, 30 do
        hero.params.goal = v(0, 1.2, 0) + v(0, 0, distance):rotated("x", pitch):rotated("y", 40 + yaw)
        mr.wait()
        local muzzle = rifle:socket("muzzle")
        local barrel = muzzle.rotation * v(0, 0, 1)
        mr.expect(degrees_between(barrel, hero.params.goal - muzzle.position + barrel * 0.6)):below(1)
      end
    end
  end
end)

mr.test("a socket has the T-pose's axes, and a palm's run along the fingers", function()
  local hero = mr.character("hero", { yaw = 90, scale = 2 })
  hero:socket("past", { joint = "left_lower_arm", position = v(0.1, 0, 0) })
  hero:socket("hat", { joint = "head", position = v(0, 0.3, 0.1) })
  local elbow, wrist = hero:joint("left_lower_arm").position, hero:joint("left_hand").position
  mr.expect(hero:socket("past").position):near(elbow + (wrist - elbow):normalized() * 0.1, 1e-4)
  mr.expect(hero:socket("hat").position):near(hero:joint("head").position + v(0.1, 0.3, 0), 1e-4)
  for _, side in ipairs { "left", "right" } do
    local palm = hero:socket(side .. "_palm")
    local fingers = hero:joint(side .. "_middle_proximal").position - hero:joint(side .. "_hand").position
    mr.expect(degrees_between(palm.rotation * v(0, 0, 1), fingers)):below(0.1)
    mr.expect((palm.rotation * v(0, 1, 0)).y):above(0.5)
  end
end)

mr.test("the camera follows a socket in the same tick", function()
  local _, rifle = armed { velocity = v(0, 0, 4) }
  local sight = { character = rifle, socket = "muzzle", offset = v(0, 0.1, -0.5) }
  mr.camera.cut { position = sight, target = { character = rifle, socket = "muzzle" }, damping = 0 }
  mr.wait(0.3)
  local muzzle = rifle:socket("muzzle")
  mr.expect(mr.camera.view().target):near(muzzle.position, 1e-4)
  mr.expect(mr.camera.view().position):near(muzzle.position + muzzle.rotation * sight.offset, 1e-4)
end)

for kind, limit in pairs { limb = false, chain = 170 } do
  mr.test("a " .. kind .. " takes a rotation goal in each of its forms", function()
    local wanted, point = mr.rotation(v(10, 30, -50)), v(0.2, 1.2, 0.3)
    local forms = {
      wanted,
      v(10, 30, -50),
      "vec3(10, 30, -50)",
      function()
        return wanted
      end,
    }
    for index, rotation in ipairs(forms) do
      local hero = mr.character("hero" .. index, {})
      hero:ik("hold", { to = "left_palm", target = point, rotation = rotation, limit = limit or nil })
      mr.wait()
      expect_same(hero:socket("left_palm"), { position = point, rotation = wanted })
    end
    local free = mr.character("free", {})
    free:ik("touch", { to = "left_palm", target = point, limit = limit or nil })
    mr.wait()
    mr.expect(free:socket("left_palm").position):near(point, 0.001)
  end)
end

mr.test("the body reaches the floor and far ahead, smoothly and over planted feet", function()
  local hero, plain = mr.character("hero", { params = { goal = v(-0.2, 1, 0.2) } }), mr.character("plain", {})
  hero:play("idle")
  plain:play("idle")
  hero:ik("reach", { to = "right_palm", target = "goal", body = true })
  mr.wait()
  mr.expect(hero:joint("head").position):near(plain:joint("head").position, 1e-5)
  local motion = mr.watch(hero)
  for _, goal in ipairs { v(-0.1, 1.2, 0.8), v(-0.2, 0.05, 0.4), v(-0.85, 0.9, 0), v(0.35, 0.6, 0.45) } do
    local from = hero.params.goal
    for tick = 1, 60 do
      hero.params.goal = from:lerp(goal, tick / 60)
      mr.wait()
      mr.expect(hero:socket("right_palm").position):near(hero.params.goal, 0.01)
      for _, foot in ipairs { "left_foot", "right_foot" } do
        expect_same(hero:joint(foot), plain:joint(foot), foot)
      end
    end
  end
  mr.expect(motion):never_pops()
end)

mr.test("a second hand's reach leaves the first where it is", function()
  local hero, left, right = mr.character("hero", {}), v(0.3, 0.5, 0.35), v(-0.3, 0.45, 0.5)
  hero:ik("left", { to = "left_palm", target = left, rotation = mr.rotation(), body = true })
  hero:ik("right", { to = "right_palm", target = right, rotation = mr.rotation(), body = true })
  mr.wait()
  expect_same(hero:socket("left_palm"), { position = left, rotation = mr.rotation() })
  expect_same(hero:socket("right_palm"), { position = right, rotation = mr.rotation() })
end)

mr.test("a target far out of reach leaves the character standing", function()
  for index, goal in ipairs { v(0, 1, 50), v(0, 50, 0), v(-50, 1.5, 0), v(0, 1, -50) } do
    local hero = mr.character("hero" .. index, {})
    hero:ik("reach", { to = "right_palm", target = goal, body = true })
    mr.wait()
    mr.expect(hero:joint("head").position.y):above(0.9)
    mr.expect(hero:joint("left_foot").position):near(v(0.082, 0.1, 0), 0.002)
  end
end)

mr.test("rotations are made in several ways, and a modifier can set one", function()
  local quarter = mr.rotation("y", 90)
  mr.expect(quarter * v(0, 0, 1)):near(v(1, 0, 0))
  local alike =
    { mr.rotation(v(0, 90, 0)), mr.rotation(0, 1, 0, 1), mr.look_rotation("x"), mr.rotation_between("z", "x") }
  for _, other in ipairs(alike) do
    mr.expect(other:angle(quarter)):below(1e-4)
  end
  mr.expect(mr.rotation():slerp(quarter, 0.5):angles()):near(v(0, 45, 0))
  mr.expect(mr.look_rotation("y") * v(0, 0, 1)):near(v(0, 1, 0))

  local hero = mr.character("hero", { yaw = 30 })
  hero:play("walk")
  hero:modifier("set", {
    apply = function(pose)
      pose:set_rotation("head", quarter)
      pose:set_rotation("left_palm", quarter)
      mr.expect(pose:socket("left_palm").rotation:angle(quarter)):below(0.01)
    end,
  })
  mr.wait(0.2)
  mr.expect(hero:joint("head").rotation:angle(quarter)):below(0.01)
end)

mr.test("mistakes are refused", function()
  local hero, rifle = armed {}
  for words, call in pairs {
    ["did you mean 'muzzle'"] = { rifle.socket, rifle, "muzle" },
    ["named 'grip' already"] = { rifle.socket, rifle, "grip", {} },
    ["must be a rotation"] = { hero.socket, hero, "a", { rotation = 3 } },
    ["unknown socket or joint 'hilt'"] = { rifle.attach, rifle, hero, "left_palm", { socket = "hilt" } },
    ["'body' is for an arm"] = { hero.ik, hero, "a", { to = "left_foot", target = v(), body = true } },
    ["must all carry the socket"] = { hero.look_at, hero, "a", { socket = "left_foot", target = v() } },
    ["can't be all zeros"] = { mr.rotation, 0, 0, 0, 0 },
    ["mr.rotation(mr.vec3(x, y, z))"] = { mr.rotation, 0, 90, 0 },
  } do
    mr.expect(function()
      call[1](table.unpack(call, 2))
    end):fails(words)
  end
end)

mr.test("half of a rotation goal does not flip as the goal passes half a turn", function()
  local hero = mr.character("hero", {})
  local target = mr.vec3(0.3, 1.2, 0.3)
  local function turning()
    return mr.rotation("z", 100 * mr.time())
  end
  hero:ik("arm", { to = "left_palm", target = target, rotation = turning, weight = 0.5 })
  mr.wait()
  for _ = 1, 150 do
    local before = hero:joint("left_hand").rotation
    mr.wait()
    mr.expect(hero:joint("left_hand").rotation:angle(before)):below(5)
  end
end)

local function swordsman()
  local hero = mr.character("hero", {})
  local shapes = { { shape = "box", size = mr.vec3(0.1, 0.1, 1) } }
  local sword = mr.character("sword", { model = mr.model { joints = { { name = "root" } }, shapes = shapes } })
  sword:socket("tip", { position = mr.vec3(0, 0, 0.8) })
  sword:attach(hero, "right_palm")
  hero:play("rifle_hold")
  return hero, { character = sword, socket = "tip" }
end

for _, z in ipairs { 0.05, -0.08, -0.3 } do
  mr.test("an aim at a target " .. z .. " m from her own chest holds still", function()
    local hero, tip = swordsman()
    hero:look_at("aim", { socket = tip, target = mr.vec3(0, 1.2, z) })
    mr.wait(0.5)
    for _ = 1, 10 do
      local before = hero:joint("right_hand").position
      mr.wait()
      mr.expect(hero:joint("right_hand").position):near(before, 0.005)
    end
  end)
end

mr.test("the body does not chase a target that it carries", function()
  local hero, tip = swordsman()
  mr.wait(0.5)
  local head = hero:joint("head").position
  hero:ik("off_hand", { to = "left_palm", target = tip, body = true })
  mr.wait(0.1)
  mr.expect(hero:joint("head").position):near(head, 0.001)
end)
