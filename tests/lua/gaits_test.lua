local mr = require "moonrig"
local v = mr.vec3

local THREE = { "run", "idle", "walk" }

local function walker(clips, options, has_feet)
  options = options or {}
  options.controller = {}
  local hero = mr.character("hero", options)
  hero:layer("body", { gaits = clips or THREE })
  if has_feet ~= false then
    hero:feet("feet", {})
  end
  return hero
end

local function weight_of(hero, clip)
  local weight = 0
  for _, playing in ipairs(hero:status("body").clips) do
    weight = weight + (playing.name == clip and playing.weight or 0)
  end
  return weight
end

--- Returns the yaw in degrees that a pair of joints faces.
local function facing(hero, part)
  local across = hero:joint("left_" .. part).position - hero:joint("right_" .. part).position
  return math.deg(math.atan(-across.z, across.x))
end

local function mean_of(seconds, measure)
  local sum = 0
  for _ = 1, seconds * 60 do
    mr.wait()
    sum = sum + measure()
  end
  return sum / (seconds * 60)
end

mr.test("blends by the measured speed", function()
  local hero = walker()
  for _, case in ipairs { { 0, "idle" }, { 1.4, "walk" }, { 4, "run" }, { 0, "idle" } } do
    hero:steer(v(0, 0, case[1]))
    mr.wait(2.5)
    mr.expect(weight_of(hero, case[2]), case[2]):near(1, 0.03)
  end
end)

mr.test("stands when a wall stops it", function()
  mr.ground.box { position = v(0, 0, 2), size = { 4, 2, 1 } }
  local hero = walker()
  hero:steer(v(0, 0, 3))
  mr.wait(3)
  mr.expect(weight_of(hero, "idle")):near(1, 0.01)
end)

for _, velocity in ipairs { v(0, 0, 0.5), v(0, 0, 1.8), v(0.9, 0, 0), v(-0.7, 0, -0.7), v(0, 0, -1.1) } do
  mr.test("warps its stride to " .. tostring(velocity) .. " with no feet", function()
    local hero = walker(THREE, nil, false)
    hero:steer(velocity, 0)
    mr.wait(2.5)
    local motion = mr.watch(hero)
    local shoulders = mean_of(4, function()
      return facing(hero, "upper_arm")
    end)
    mr.expect(motion):slides_under(0.15 * 4 * velocity:length())
    mr.expect(shoulders, "the shoulders' yaw"):near(0, 3)
  end)
end

mr.test("uses side and back clips where they are given", function()
  local hero = walker { "idle", "walk", "run", "walk_back", "walk_forward_left", "walk_back_right" }
  for clip, velocity in pairs { walk_back = v(0, 0, -1.4), walk_forward_left = v(0.9, 0, 0.8) } do
    hero:steer(velocity, 0)
    mr.wait(3)
    mr.expect(weight_of(hero, clip), clip):above(0.8)
  end
end)

mr.test("leans into a curve and into a start, unless it is told not to", function()
  local both = {}
  for index, lean in ipairs { 1, 0 } do
    both[index] = mr.character("lean " .. lean, { controller = { solid = false } })
    both[index]:layer("body", { gaits = THREE, lean = lean })
    both[index]:steer(v(0, 0, 4))
  end
  local function lean()
    return both[1]:joint("head").position - both[2]:joint("head").position
  end
  mr.wait(0.3)
  mr.expect(lean().z, "forward"):above(0.05)
  mr.wait(2)
  mr.expect(lean():length(), "at a steady pace"):below(0.005)
  for tick = 1, 90 do
    for _, hero in ipairs(both) do
      hero:steer(v(0, 0, 4):rotated("y", tick * 1.3))
    end
    mr.wait()
  end
  mr.expect(lean():dot(both[1].forward:rotated("y", 90)), "to the left"):above(0.15)
end)

mr.test("turns in place with steps, and ends in its idle's stance", function()
  local hero, steps = walker(), 0
  hero:on("footstep", function()
    steps = steps + 1
  end)
  mr.wait(0.5)
  local motion = mr.watch(hero)
  hero:steer(v(0, 0, 0), 170)
  mr.wait(2)
  mr.expect(steps):above(0)
  mr.expect(motion):slides_under(0.05)
  mr.expect(motion):twists_under(40)
  local settled = mr.watch(hero)
  mr.wait(0.5)
  mr.expect(settled):feet_deviate_under(0.08)
end)

mr.test("each step fires one footstep, between two gaits too", function()
  local hero, feet = walker(), {}
  hero:on("footstep", function(event)
    table.insert(feet, event.foot)
  end)
  hero:steer(v(0, 0, 2.5))
  mr.wait(1)
  feet = {}
  mr.wait(5)
  mr.expect(#feet):near(13, 3)
  for index = 2, #feet do
    mr.expect(feet[index] ~= feet[index - 1], "the feet take turns"):equals(true)
  end
end)

for _, case in ipairs { { 30, 1 }, { 60, 1 }, { 240, 1 }, { 60, 0.1 }, { 60, 8 } } do
  local rate, scale = case[1], case[2]
  mr.test(
    ("random steering does no harm at %d Hz and %g times the size"):format(rate, scale),
    { rate = rate },
    function()
      local hero = walker(THREE, { scale = scale })
      local motion = mr.watch(hero)
      for _ = 1, 24 do
        local speed = ({ 0, 0.4, 1.2, 1.6, 2.5, 4 })[math.random(6)] * scale
        local yaw = math.random() < 0.3 and 360 * math.random() or nil
        hero:steer(v(0, 0, speed):rotated("y", 360 * math.random()), yaw)
        mr.wait(0.2 + 1.3 * math.random())
      end
      mr.expect(motion):never_pops()
      mr.expect(motion):twists_under(50)
      mr.expect(motion):sinks_under(0.02 * scale)
      mr.expect(motion):slides_under(scale)
    end
  )
end

mr.test("nests in states, and takes up a run at speed", function()
  local hero = mr.character("hero", { controller = {} })
  hero:layer("body", {
    entry = "ground",
    states = { ground = { gaits = THREE }, air = { clip = "jump", loop = false, start = 0.3 } },
    transitions = {
      { from = "ground", to = "air", when = "airborne", duration = 0.15 },
      { from = "air", to = "ground", when = "not airborne", duration = 0.15 },
    },
  })
  hero:feet("feet", {})
  hero:steer(v(0, 0, 4))
  mr.wait(1.5)
  local motion = mr.watch(hero)
  hero:jump()
  mr.expect(hero):reaches("body", "air", 0.2)
  mr.expect(hero):reaches("body", "ground", 2)
  mr.wait(0.25)
  mr.expect(weight_of(hero, "run")):near(1, 0.02)
  mr.expect(motion):never_pops()
end)

mr.test("follows a velocity that a script sets, with no controller", function()
  local hero = mr.character("hero", { velocity = v(0, 0, 1.4) })
  hero:layer("body", { gaits = THREE })
  hero:feet("feet", {})
  mr.wait(1)
  local motion = mr.watch(hero)
  mr.wait(2)
  mr.expect(weight_of(hero, "walk")):near(1, 0.03)
  hero.velocity = v(0, 0, 0)
  mr.wait(2)
  mr.expect(motion):slides_under(0.1)
  mr.expect(motion):never_pops()
end)

mr.test("with no idle it stands on both feet", function()
  local hero = walker { "walk", "run" }
  hero:steer(v(0, 0, 1.4))
  mr.wait(2)
  hero:steer(v(0, 0, 0))
  mr.wait(2.5)
  local feet = { hero:joint("left_toes").position, hero:joint("right_toes").position }
  mr.wait(1)
  mr.expect(hero:joint("left_toes").position):near(feet[1], 1e-3)
  mr.expect(math.max(feet[1].y, feet[2].y)):below(0.05)
  mr.expect(feet[1]:distance(feet[2])):below(0.35)
end)

mr.test("a model with no legs blends by the speeds that it is given", function()
  local function rock(degrees)
    return { tracks = { { joint = "body", axis = "x", keys = { { 0, 0 }, { 0.5, degrees }, { 1, 0 } } } } }
  end
  local model = mr.model {
    joints = { { name = "body", position = v(0, 0.5, 0) } },
    shapes = { { shape = "sphere", radius = 0.5 } },
  }
  local drone = mr.character("drone", { model = model, controller = {}, clips = { hover = rock(2), fly = rock(10) } })
  drone:layer("body", { gaits = { "hover", { clip = "fly", ground_speed = 2 } } })
  drone:steer(v(0, 0, 2))
  mr.wait(3)
  mr.expect(weight_of(drone, "fly")):near(1, 0.03)
end)

mr.test("refuses a loop that turns round", function()
  local spin = { tracks = { { joint = "hips", axis = "y", ease = "linear", keys = { { 0, 0 }, { 1, 120 } } } } }
  mr.expect(function()
    walker({ "walk", "spin" }, { clips = { spin = spin } })
  end):fails("'spin' turns by 120° in a lap")
end)

for words, clips in pairs {
  ["gaits needs a clip that walks or runs, and 'idle' has no ground speed"] = { "idle" },
  ["gaits takes one idle, and 'idle' and 'wave' have no ground speed"] = { "idle", "wave", "walk" },
  ["go the same way at the same speed"] = { "walk", "walk" },
  ["gaits needs 1 to 64 clips"] = {},
  ["did you mean 'walk'"] = { "idle", "wlak" },
  ["leave out loop, in_place, speed and match_speed"] = { { clip = "walk", speed = 2 } },
} do
  mr.test("refuses: " .. words, function()
    mr.expect(function()
      walker(clips)
    end):fails(words)
  end)
end
