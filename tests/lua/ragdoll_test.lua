local mr = require "moonrig"

local TICK = 1 / 60
local JOINTS = { "hips", "head", "left_hand", "right_hand", "left_lower_arm", "left_lower_leg", "right_foot" }

local function doll(name, clip, options, settings)
  local hero = mr.character(name, options or {})
  hero:play(clip, { loop = true, duration = 0 })
  return hero, hero:ragdoll("ragdoll", settings or {})
end

local function sleeps(body, seconds)
  local function is_asleep()
    return body.asleep
  end
  mr.expect(mr.wait_until(is_asleep, seconds), "asleep"):equals(true)
end

local function at(hero, joint)
  return hero:joint(joint).position
end

for _, rate in ipairs { 30, 60, 144, 1000 } do
  mr.test(("takes over a run from the displayed pose and its speed, at %d Hz"):format(rate), { rate = rate }, function()
    local function runner(name)
      local hero = mr.character(name, { velocity = mr.vec3(0, 0, 4) })
      hero:play("run", { loop = true, duration = 0 })
      hero:ik("reach", { to = "left_hand", target = { offset = mr.vec3(0.25, 1.4, 0.45) } })
      return hero
    end
    local hero, twin = runner("hero"), runner("twin")
    local body = hero:ragdoll("ragdoll", {})
    mr.wait(0.95)
    body:limp()
    mr.wait(1 / rate)
    mr.expect(body.velocity:length()):near(4, 0.2)
    for _, joint in ipairs(JOINTS) do
      -- The twin runs on, and her muscles pull her limbs away at up to 80 m/s².
      mr.expect(at(hero, joint), joint):near(at(twin, joint), 0.005 + 80 / 2 / rate ^ 2)
    end
    sleeps(body, 5)
    mr.expect(hero.position.z):above(4.5)
  end)
end

for _, spread in ipairs { 0, 0.15 } do
  mr.test(("ten bodies within %g m of each other settle"):format(spread), function()
    local bodies = {}
    for index = 1, 10 do
      local place = mr.vec3(spread, 0, 0):rotated("y", 137 * index)
      bodies[index] = select(2, doll("body" .. index, "idle", { position = place, yaw = spread * 500 * index }))
      bodies[index]:limp()
    end
    local fastest = 0
    for _ = 1, 120 do
      mr.wait(TICK)
      for _, body in ipairs(bodies) do
        for _, part in pairs(body.parts) do
          fastest = math.max(fastest, part.velocity.y)
        end
      end
    end
    mr.expect(fastest, "fastest upward"):below(3)
    for _, body in ipairs(bodies) do
      sleeps(body, math.max(5 - mr.time(), TICK))
    end
  end)
end

mr.test("knees and elbows bend one way only, however she falls", function()
  local heroes = {}
  for index = 1, 6 do
    local hero, body = doll("hero" .. index, "idle", { position = mr.vec3(6 * index, 0, 0) })
    body:hit("chest", mr.vec3(0, 0, 150):rotated("y", 60 * index))
    heroes[index] = hero
  end
  for _ = 1, 120 do
    mr.wait(TICK)
    for _, hero in ipairs(heroes) do
      for side, out in pairs { left = 1, right = -1 } do
        -- Her joints have no turn at rest, where a knee's axis is +X and an elbow's is across the A-pose.
        for upper, axis in pairs { leg = mr.vec3(1, 0, 0), arm = mr.vec3(-1, -out, 0):normalized() } do
          local top, middle = hero:joint(side .. "_upper_" .. upper), at(hero, side .. "_lower_" .. upper)
          local tip = at(hero, side .. (upper == "leg" and "_foot" or "_hand"))
          local bend = (middle - top.position):normalized():cross((tip - middle):normalized()):dot(top.rotation * axis)
          mr.expect(math.deg(math.asin(bend)), side .. " " .. upper):above(-8)
        end
      end
    end
  end
end)

mr.test("lies still until a blow arrives", function()
  local hero, body = doll("hero", "run")
  body:limp()
  sleeps(body, 5)
  local hand = at(hero, "left_index_distal")
  mr.wait(0.4)
  mr.expect(at(hero, "left_index_distal")):near(hand, 1e-4)
  local center = body.center
  body:hit("hips", mr.vec3(200, 100, 0))
  mr.wait(0.5)
  mr.expect(body.center.x - center.x):above(0.4)
  sleeps(body, 5)
end)

mr.test("a falling body lands on a sleeping one, and a solid walker wakes it", function()
  local _, under = doll("under", "get_up")
  under:limp()
  sleeps(under, 5)
  local _, over = doll("over", "get_up", { position = mr.vec3(0, 1, 0) })
  over:limp()
  mr.wait(0.45)
  mr.expect(over.parts.chest.position.y - under.parts.chest.position.y):above(0.12)
  sleeps(under, 5)
  doll(
    "walker",
    "walk",
    { position = under.center * mr.vec3(1, 0, 1) - mr.vec3(0, 0, 2), velocity = mr.vec3(0, 0, 1.4) },
    {
      solid = true,
    }
  )
  mr.wait(0.2)
  mr.expect(under.asleep):equals(true)
  mr.wait(1.4)
  mr.expect(under.asleep):equals(false)
end)

mr.test("is limp from the waist up while the legs walk on", function()
  local hero, body = doll("hero", "walk", { velocity = mr.vec3(0, 0, 1.4) })
  local twin = doll("twin", "walk", { velocity = mr.vec3(0, 0, 1.4) })
  mr.wait(0.2)
  body:limp { from = "spine" }
  mr.wait(2)
  mr.expect(body.state):equals("partial")
  mr.expect(at(hero, "left_foot")):near(at(twin, "left_foot"), 1e-4)
  mr.expect(at(twin, "head").y - at(hero, "head").y):above(0.05)
  local motion = mr.watch(hero)
  body:recover()
  mr.wait(0.5)
  mr.expect(at(hero, "head")):near(at(twin, "head"), 1e-4)
  mr.expect(motion):never_pops()
end)

mr.test("is dragged by a foot, hangs from a hand, and is dropped", function()
  local hero, body = doll("hero", "get_up")
  local porter = doll("porter", "walk", { position = mr.vec3(0, 0, 1), velocity = mr.vec3(0, 0, 1.4) })
  body:hold("left_foot", porter, "right_hand")
  mr.wait(3)
  mr.expect(at(hero, "left_foot")):near(at(porter, "right_hand"), 0.12)
  mr.expect(at(hero, "head").y):below(0.35)
  body:release()
  local hook = hero.position + mr.vec3(0, 3, 0)
  body:hold("right_hand", hook)
  mr.wait(4)
  mr.expect(at(hero, "right_hand")):near(hook, 0.05)
  body:release("right_hand")
  sleeps(body, 5)
  mr.expect(body.center.y):below(0.3)
end)

mr.test("reports a crash with the surface, and rests on it", function()
  mr.ground.box { size = { 6, 1, 6 }, surface = "roof" }
  local hero, body = doll("hero", "idle", { position = mr.vec3(0, 3, 0) })
  local crashes = {}
  hero:on("crash", function(event)
    crashes[#crashes + 1] = event
  end)
  body:limp()
  sleeps(body, 5)
  mr.expect(crashes[1].surface):equals("roof")
  mr.expect(crashes[1].part):contains("foot")
  mr.expect(crashes[1].speed):near(math.sqrt(2 * 9.81 * 2), 0.4)
  mr.expect(hero.position.y):near(1, 1e-3)
end)

local GROUNDS = {
  floor = function() end,
  ramp = function()
    mr.ground.ramp { position = mr.vec3(0, 0, -4), length = 8, width = 8, angle = 20 }
  end,
  stairs = function()
    mr.ground.stairs { position = mr.vec3(0, 0, -4), steps = 24, width = 8 }
  end,
}

for _, name in ipairs { "floor", "ramp", "stairs" } do
  for _, case in ipairs { { "up", -250, "get_up" }, { "down", 250, "get_up" }, { "down", 250, "get_up_front" } } do
    local facing, push, clip = table.unpack(case)
    mr.test(("gets up from face %s by %s on the %s"):format(facing, clip, name), function()
      GROUNDS[name]()
      -- She falls uphill, since a tumble down could end on either side.
      local yaw = push > 0 and 20 or 200
      local hero = mr.character("hero", { yaw = yaw, grounded = true })
      hero:play("idle", { loop = true })
      hero:feet("feet", {})
      local body = hero:ragdoll("ragdoll", {})
      mr.wait(0.2)
      body:hit("chest", hero.forward * push)
      sleeps(body, 8)
      mr.expect(body.facing):equals(facing)
      local head, motion = at(hero, "head"), mr.watch(hero)
      hero:play(clip, { loop = false, duration = 0 })
      body:recover { duration = 0.6 }
      mr.wait(TICK)
      mr.expect(at(hero, "head")):near(head, 0.01)
      local turns_round = facing == "down" and clip == "get_up"
      mr.expect(math.cos(math.rad(hero.yaw - yaw)) * (turns_round and -1 or 1)):above(0.6)
      local lowest = math.huge
      for _ = 1, 162 do
        mr.wait(TICK)
        for _, joint in ipairs(JOINTS) do
          local point = at(hero, joint)
          lowest = math.min(lowest, point.y - mr.ground.height(point.x, point.z))
        end
      end
      -- A limb takes a moment to climb the edge of a stair.
      mr.expect(lowest, "the lowest joint"):above(name == "stairs" and -0.1 or 0)
      mr.expect(at(hero, "head").y - hero.position.y):above(1.3)
      mr.expect(motion):never_pops()
    end)
  end
end

mr.test("kneels on a ramp, and not over it", function()
  GROUNDS.ramp()
  local hero, body = doll("hero", "idle", { grounded = true })
  mr.wait(0.2)
  body:hit("chest", hero.forward * 250)
  sleeps(body, 8)
  hero:play("get_up_front", { loop = false, duration = 0 })
  body:recover { duration = 0.4 }
  mr.wait(1.1)
  local knee = at(hero, "right_lower_leg")
  mr.expect(knee.y - mr.ground.height(knee.x, knee.z)):near(0.07, 0.04)
end)

mr.test("a teleport takes the body along, and a weight of 0 shows the clips", function()
  local hero, body = doll("hero", "idle", { params = { shown = 1 } }, { weight = "shown" })
  body:limp()
  sleeps(body, 5)
  hero:teleport(mr.vec3(20, 0, 0))
  mr.wait(0.5)
  mr.expect(body.center):near(mr.vec3(20, 0, 0), 0.5)
  hero.params.shown = 0
  mr.wait(TICK)
  mr.expect(at(hero, "head").y):above(1.4)
end)

mr.test("parts can be corrected, and mistakes are named", function()
  local _, body = doll("hero", "idle", {}, { mass = 100, parts = { head = { radius = 0.2, swing = 10 } } })
  mr.expect(body.parts.head.radius):near(0.2)
  mr.expect(body.parts.head.mass):near(8, 0.01)
  local count = 0
  local function refuses(words, settings, options)
    count = count + 1
    mr.expect(function()
      doll("wrong" .. count, "idle", options, settings)
    end):fails(words)
  end
  refuses("'head'", { parts = { haed = {} } })
  refuses("swing", { parts = { left_lower_leg = { swing = 10 } } })
  refuses("the lesser first", { parts = { left_lower_leg = { bend = { 90, 0 } } } })
  refuses("give the character a height", {}, { scale = 100 })
end)
