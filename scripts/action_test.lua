-- To try another rig or more random runs, set the global MODEL or RUNS above this line.
local mr = require "moonrig"
local v, runs = mr.vec3, _G.RUNS or 1
mr.state.model = _G.MODEL

local function fighter(position, yaw)
  mr.load("action.lua")
  local hero = mr.find("hero")
  hero:teleport(position, yaw)
  local motion = mr.watch(hero)
  mr.wait(0.3)
  return hero, motion
end

local function expect_clean(motion)
  mr.expect(motion):never_pops()
  mr.expect(motion):twists_under(55)
  mr.expect(motion):sinks_under(0.05)
end

local function expect_both_hands_on(hero, rifle)
  for palm, grip in pairs { right_palm = "grip", left_palm = "foregrip" } do
    mr.expect(hero:socket(palm).position, palm):near(rifle:socket(grip).position, 0.02)
    mr.expect(hero:socket(palm).rotation:angle(rifle:socket(grip).rotation), palm):below(1)
  end
end

mr.test("runs and strafes with both hands on the rifle, and its barrel on the mark", function()
  local hero, motion = fighter(v(-12, 0, 0), 0)
  local rifle = mr.find("rifle")
  for _, key in ipairs { "w", "shift", "a", "q" } do
    mr.input.hold(key)
    for _ = 1, 30 do
      mr.wait()
      expect_both_hands_on(hero, rifle)
      local muzzle = rifle:socket("muzzle")
      local to_mark = hero.position + v(0, 1.3, 0) + hero.forward * 20 - muzzle.position
      mr.expect(mr.rotation_between(muzzle.rotation * v(0, 0, 1), to_mark):angle(), "the aim"):below(1)
    end
  end
  expect_clean(motion)
end)

mr.test("the combo stops time at each blow, and makes the dummy flinch, stagger and fall", function()
  local hero, motion = fighter(v(1.7, 0, 0), 90)
  local dummy, stops = mr.find("dummy"), {}
  while #stops < 3 and mr.time() < 4 do
    mr.input.press("f")
    mr.wait()
    expect_both_hands_on(hero, mr.find("rifle"))
    if hero.time_scale == 0 and stops[#stops] ~= hero:state("body") then
      stops[#stops + 1] = hero:state("body")
      local last = hero:joint("right_hand").position
      mr.expect(dummy:ragdoll().state == "limp", "whether it falls"):equals(#stops == 3)
      mr.wait(0.03)
      mr.expect(hero:joint("right_hand").position):equals(last)
    end
  end
  mr.expect(stops):equals { "rifle_1", "rifle_2", "rifle_3" }
  mr.expect(dummy.position.x, "the stagger"):above(3.4)
  mr.expect(motion):feet_deviate_under(0.25)
  expect_clean(motion)
end)

for move, wall in pairs { vault = 3.8, mantle = 8 } do
  for index, height in ipairs { 0.5, 1, 1.5 } do
    mr.test(("a %s takes a box of %g m, with the hands on its edge"):format(move, height), function()
      local hero, motion = fighter(v(3 * index - 6.2, 0, wall - 0.8), 20)
      mr.input.press("space")
      mr.expect(hero):reaches("body", move, 0.1)
      local ticks_on_edge = 0
      while hero:state("body") == move do
        local is_holding = hero:curve("edge") - hero:curve("short") > 0.999
        for _, palm in ipairs(is_holding and { "left_palm", "right_palm" } or {}) do
          local at = hero:socket(palm).position
          mr.expect(v(0, at.y, at.z), palm):near(v(0, height, wall), 0.03)
          ticks_on_edge = ticks_on_edge + 0.5
        end
        mr.wait()
      end
      for _ = 1, 30 do
        mr.wait()
        mr.expect(hero:joint("left_foot").position.y - hero.position.y, "the ankle"):below(0.3)
      end
      mr.expect(ticks_on_edge):above(10)
      mr.expect(hero.position.y):near(move == "mantle" and height or 0, 0.001)
      mr.expect(hero.position.z):above(wall + (move == "mantle" and 0.25 or 0.6))
      mr.expect(hero):stands()
      expect_clean(motion)
    end)
  end
end

mr.test("a light blow leaves her feet planted, and a harder one makes her step back", function()
  local hero, motion = fighter(v(-8, 0, 0), 0)
  mr.input.press("1")
  mr.wait(1.5)
  mr.expect(hero.position):near(v(-8, 0, 0), 0.02)
  mr.input.press("2")
  mr.wait(2.5)
  mr.expect(hero.position.z):below(-0.5)
  mr.expect(hero):stands()
  mr.expect(motion):slides_under(0.1)
  expect_clean(motion)
end)

for side, impulse in pairs { back = -150, front = 150 } do
  mr.test("falls on her " .. side .. ", and gets up with a hand on the ground", function()
    local hero, motion = fighter(v(-8, 0, 0), 0)
    hero:ragdoll():hit("chest", v(0, 0, impulse))
    mr.expect(mr.wait_until(function()
      return #hero:status().clips > 0
    end, 6)):equals(true)
    local is_kneeling, hand, knee = hero:ragdoll().facing == "down", 1, 1
    mr.wait(0.5) -- past the blend from the fall
    for _ = 1, 40 do
      mr.wait()
      hand = math.min(hand, hero:socket("right_palm").position.y)
      knee = math.min(knee, hero:joint("right_lower_leg").position.y)
    end
    mr.expect(hand, "the hand"):near(0.02, 0.03)
    if is_kneeling then
      mr.expect(knee, "the knee"):near(0.06, 0.035)
    end
    mr.wait(3)
    mr.expect(hero):stands()
    expect_both_hands_on(hero, mr.find("rifle"))
    mr.expect(motion):never_pops()
    mr.expect(motion):sinks_under(0.05)
  end)
end

-- Beside a wall, a finger or a toe can brush into it. In the open, nothing sinks and she also takes hits and falls.
local MOVES = { "w", "a", "s", "d", "shift", "q", "f", "space" }
local COURSES = { ["the open"] = { v(-40, 0, 0), 0.05, { "1", "2", "3", table.unpack(MOVES) } } }
for index, height in ipairs { 0.5, 1, 1.5 } do
  COURSES[("a wall of %g m"):format(height)] = { v(3 * index - 6, 0, 3), 0.1, MOVES }
  COURSES[("a box of %g m"):format(height)] = { v(3 * index - 6, 0, 7.2), 0.1, MOVES }
end
COURSES["the stairs"] = { v(0, 0, -3), 0.1, MOVES }
for name, course in pairs(runs > 0 and COURSES or {}) do
  local start, depth, keys = table.unpack(course)
  local random = { runs = runs, seconds = 6, keys = keys, seed = start.x // 1 % 100 + start.z // 1 % 10 }
  mr.test("survives random input at " .. name, { random = random }, function()
    local hero, motion = fighter(start, 0)
    mr.wait(8)
    mr.expect(hero:state("body")):equals("move")
    for _, pop in ipairs(motion.pops) do
      mr.expect(pop.size, pop.joint):below(name == "the stairs" and 0.05 or 0) -- a foot can graze a stair's edge
    end
    mr.expect(motion):twists_under(55)
    mr.expect(motion):sinks_under(depth)
  end)
end
