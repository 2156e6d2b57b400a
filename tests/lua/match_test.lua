local mr = require "moonrig"
local v = mr.vec3

local TAKES = "../../assets/takes/"

local function walker(motion, options, has_feet)
  options = options or {}
  local name = options.name or "hero"
  options.name, options.controller, options.clips = nil, {}, options.clips or { TAKES }
  local hero = mr.character(name, options)
  hero:layer("body", motion or { match = true })
  if has_feet ~= false then
    hero:feet("feet", {})
  end
  return hero
end

--- Steers at random, and calls `check` on every tick.
local function wander(hero, legs, check, scale)
  for _ = 1, legs do
    local speed = ({ 0, 0.4, 1.2, 1.6, 2.5, 4 })[math.random(6)] * (scale or 1)
    hero:steer(v(0, 0, speed):rotated("y", 360 * math.random()), math.random() < 0.25 and 360 * math.random() or nil)
    local until_time = mr.time() + 0.3 + 1.3 * math.random()
    while mr.time() < until_time do
      mr.wait()
      if check then
        check()
      end
    end
  end
end

local function count_steps(hero)
  local feet = {}
  hero:on("footstep", function(event)
    table.insert(feet, event.foot)
  end)
  return feet
end

for _, case in ipairs { { 30, 1 }, { 60, 1 }, { 240, 1 }, { 60, 0.1 }, { 60, 8 } } do
  local rate, scale = case[1], case[2]
  mr.test(("random steering does no harm at %d Hz and size %g"):format(rate, scale), { rate = rate }, function()
    local hero = walker(nil, { scale = scale })
    local motion = mr.watch(hero)
    wander(hero, 20, nil, scale)
    mr.expect(motion):never_pops()
    mr.expect(motion):twists_under(55)
    mr.expect(motion):sinks_under(0.02 * scale)
    mr.expect(motion):slides_under(scale)
  end)
end

mr.test("idles calmly, with no step", function()
  local hero = walker()
  local steps = count_steps(hero)
  mr.wait(1)
  local motion, head = mr.watch(hero), hero:joint("head").position
  for _ = 1, 40 do
    mr.wait(0.5)
    mr.expect(hero:joint("head").position):near(head, 0.06)
  end
  mr.expect(#steps):equals(0)
  mr.expect(motion):slides_under(0.02)
end)

mr.test("a start lifts a foot at once, with takes that have no start", function()
  local hero = walker({ match = { "idle", "walk", "run" } }, { clips = {} })
  mr.wait(1)
  local feet = { hero:joint("left_foot").position, hero:joint("right_foot").position }
  hero:steer(v(1.4, 0, 0))
  mr.wait(0.35)
  mr.expect(
    math.max(hero:joint("left_foot").position:distance(feet[1]), hero:joint("right_foot").position:distance(feet[2]))
  )
    :above(0.1)
  hero:steer(v(4, 0, 0))
  mr.wait(2)
  mr.expect(hero:why("body").clip):equals("run")
end)

for _, speed in ipairs { 0.4, 2.4 } do
  mr.test("keeps up " .. speed .. " m/s, which no take has", function()
    local hero = walker()
    local steps = count_steps(hero)
    hero:steer(v(0, 0, speed))
    mr.wait(2)
    local motion, before = mr.watch(hero), #steps
    mr.wait(6)
    mr.expect((#steps - before) / 6, "steps a second"):near(2.4, 0.9)
    for index = before + 2, #steps do
      mr.expect(steps[index]):differs(steps[index - 1])
    end
    mr.expect(motion):slides_under(0.3)
  end)
end

mr.test("turns in place with steps, and comes to rest", function()
  local hero = walker()
  local steps = count_steps(hero)
  mr.wait(0.5)
  local motion = mr.watch(hero)
  hero:steer(v(0, 0, 0), 170)
  mr.wait(2.5)
  local taken = #steps
  mr.wait(2)
  mr.expect(taken):above(0)
  mr.expect(#steps):equals(taken)
  mr.expect(motion):slides_under(0.08)
end)

mr.test("with no idle among its takes it stands on both feet", function()
  local hero = walker({ match = "walk" }, { clips = {} })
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

mr.test("the pose stays within its offset of the character", function()
  local free = walker({ match = true, offset = 0.1, lean = 0 }, { name = "free" }, false)
  free:steer(v(0, 0, 4))
  for _ = 1, 120 do
    mr.wait()
    mr.expect(((free:joint("hips").position - free.position) * v(1, 0, 1)):length()):below(0.25)
  end
end)

mr.test("a value picks among tags", function()
  local takes = { "walks", { clip = "runs", tags = { { name = "hurry", from = 0.5, to = 9 } } } }
  local hero = walker({ match = takes, tag = "mood" }, { params = { mood = "" } })
  hero:steer(v(0, 0, 1.4))
  mr.wait(1.5)
  hero.params.mood = "hurry"
  wander(hero, 4, function()
    local why = hero:why("body")
    mr.expect(why.clip):equals("runs")
    mr.expect(why.time):near(4.75, 4.3)
  end)
  hero.params.mood = ""
  wander(hero, 4, function()
    local why = hero:why("body")
    mr.expect(why.clip == "walks" or why.time < 0.55 or why.time > 8.95, "an untagged frame"):equals(true)
  end)
end)

mr.test("a tag can be named outright, or by a function", function()
  local takes = { "w*s", { clip = "strafes", tags = "aim" } }
  local named = walker({ match = takes, tag = "aim" }, { name = "named" })
  local asked = walker({
    match = takes,
    tag = function()
      return "aim"
    end,
  }, { name = "asked" })
  mr.wait(0.1)
  mr.expect({ named:why("body").clip, asked:why("body").clip }):equals { "strafes", "strafes" }
end)

mr.test("what is excluded is never played, and what is closed is never jumped into", function()
  local take = { clip = "walks", exclude = { { 3.5, 6 } }, never_enter = { { from = 8, to = 12 } }, symmetric = false }
  local hero = walker { match = { take } }
  wander(hero, 16, function()
    local why = hero:why("body")
    mr.expect(why.time < 3.5 or why.time > 6, "outside the excluded range"):equals(true)
    mr.expect(why.mirrored):equals(false)
    mr.expect(why.candidates[1].time < 8 or why.candidates[1].time > 12, "outside the closed range"):equals(true)
  end)
end)

mr.test("continuity makes it jump less", function()
  local jumps, heroes = { 0, 0 }, {}
  for index, continuity in ipairs { 0, 20 } do
    heroes[index] = walker({ match = true, continuity = continuity }, { name = "hero " .. index })
    heroes[index].position = v(100 * index, 0, 0)
  end
  for tick = 1, 600 do
    for _, hero in ipairs(heroes) do
      hero:steer(v(0, 0, 1.4):rotated("y", 70 * (tick // 90)))
    end
    mr.wait()
    for index, hero in ipairs(heroes) do
      local why = hero:why("body")
      jumps[index] = jumps[index] + ((why.jumped and why.age < 0.02) and 1 or 0)
    end
  end
  mr.expect(jumps[2]):below(0.75 * jumps[1])
end)

mr.test("why lists the candidates with their costs, by the weights that are given", function()
  local hero = walker { match = true, weights = { hands = 0, path = 2 } }
  hero:steer(v(1.4, 0, 0))
  mr.wait(1)
  local why, last = hero:why("body"), 0
  mr.expect(#why.candidates):equals(3)
  for _, candidate in ipairs(why.candidates) do
    local sum = 0
    for _, cost in pairs(candidate.costs) do
      sum = sum + cost
    end
    mr.expect(sum):near(candidate.cost, 1e-3)
    mr.expect(candidate.costs.hands):equals(0)
    mr.expect(candidate.cost >= last, "cheapest first"):equals(true)
    last = candidate.cost
  end
  mr.expect(tostring(why):find("foot_speed") ~= nil):equals(true)
end)

mr.test("a take's events fire, and each window that opens closes", function()
  local events = { { name = "pivot", at = 2.5 }, { name = "early", from = 0, to = 13 } }
  local hero, open, opened = walker { match = { "walks", { clip = "runs", events = events } } }, 0, 0
  hero:on("early", function(event)
    open = open + (event.edge == "open" and 1 or -1)
    opened = math.max(opened, open)
  end)
  hero:steer(v(0, 0, 4))
  mr.wait(3)
  mr.expect(hero:in_window("early")):equals(true)
  hero:steer(v(0, 0, 1.4))
  mr.wait_until(function()
    return hero:why("body").clip == "walks"
  end, 10)
  mr.expect({ open, opened }):equals { 0, 1 }
end)

mr.test("nests in states, under a layer, beside root motion", function()
  local hero = walker({
    entry = "move",
    states = { move = { match = true }, dodge = { clip = "dodge", loop = false } },
    transitions = {
      { from = "move", to = "dodge", when = "dodge", duration = 0.15 },
      { from = "dodge", to = "move", when = "finished", method = "inertial" },
    },
  }, { root_motion = true, params = { dodge = mr.trigger() } })
  hero:layer("arm", { clip = "wave", mask = "right_shoulder" })
  hero:steer(v(0, 0, 1.4))
  mr.wait(2)
  mr.expect(hero.speed, "no doubled travel"):near(1.4, 0.01)
  local motion = mr.watch(hero)
  hero:fire("dodge")
  mr.expect(hero):reaches("body", "dodge", 0.1)
  mr.expect(hero):reaches("body", "move", 2)
  mr.wait(2)
  mr.expect(hero.speed):near(1.4, 0.01)
  mr.expect(motion):never_pops()
end)

mr.test("with travel, the takes' root motion moves it, and a wall stops it", function()
  mr.ground.box { position = v(0, 0, 8), size = { 20, 2, 1 } }
  local hero = walker({ match = true, travel = 1 }, nil, false)
  hero:steer(v(0, 0, 1.7))
  mr.wait(2.5)
  local motion = mr.watch(hero)
  mr.wait(1.5)
  mr.expect(hero.speed, "the take's speed at its rate"):near(1.4 * hero:why("body").rate, 0.05)
  mr.expect(motion):slides_under(0.15)
  mr.wait(4)
  mr.expect(hero.position.z):near(7.2, 0.2)
end)

mr.test("follows a velocity that a script sets, with no controller", function()
  local hero = mr.character("hero", { clips = { TAKES }, velocity = v(0, 0, 4) })
  hero:layer("body", { match = true })
  mr.wait(0.5)
  mr.expect(hero:why("body").clip):equals("runs")
end)

for words, motion in pairs {
  ["did you mean 'walks'"] = { match = { "walkss" } },
  ["match has no takes"] = { match = {} },
  ["take 'walks': 'exclude' at 90 s is outside the clip"] = { match = { { clip = "walks", exclude = { { 1, 90 } } } } },
  ["a list of one is written { { 1.5, 3 } }"] = { match = { { clip = "walks", exclude = { 1, 2 } } } },
  ["'speed' does not apply to a take"] = { match = { { clip = "walks", speed = 2 } } },
  ["match has no usable frame"] = { match = { { clip = "walks", range = { 1, 1.3 } } } },
  ["did you mean 'feet'"] = { match = true, weights = { feat = 2 } },
} do
  mr.test("refuses: " .. words, function()
    mr.expect(function()
      walker(motion)
    end):fails(words)
  end)
end

mr.test("refuses a model that is no humanoid", function()
  local model = mr.model { joints = { { name = "body" } }, shapes = { { shape = "sphere", radius = 0.5 } } }
  local spin = { tracks = { { joint = "body", axis = "x", keys = { { 0, 0 }, { 1, 90 } } } } }
  local ball = mr.character("ball", { model = model, clips = { spin = spin } })
  mr.expect(function()
    ball:layer("body", { match = "spin" })
  end):fails("motion matching needs a humanoid")
end)
