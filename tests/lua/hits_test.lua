local mr = require "moonrig"
local v = mr.vec3

local function fighter(name, x, options)
  local hero = mr.character(name, { position = v(x, 0, 0), controller = {} })
  hero:layer("body", { gaits = { "idle", "walk", "run" } })
  hero:feet("feet", {})
  return hero, hero:ragdoll("body", options or {})
end

for name, way in pairs { back = v(0, 0, -1), forward = v(0, 0, 1), aside = v(1, 0, 0) } do
  mr.test("a reaction grows smoothly with a blow that pushes " .. name, function()
    local cases = {}
    for index = 1, 10 do
      local hero, body = fighter("hero" .. index, 5 * index)
      cases[index] = { hero = hero, body = body, head = 0 }
    end
    mr.wait(0.5)
    for index, case in ipairs(cases) do
      case.start, case.motion = case.hero:joint("head").position, mr.watch(case.hero)
      case.body:hit("chest", way * 10 * index)
    end
    for _ = 1, 150 do
      mr.wait()
      for _, case in ipairs(cases) do
        case.head = math.max(case.head, (case.hero:joint("head").position - case.start):dot(way))
      end
    end
    mr.expect(cases[1].head, "the lightest flinch"):above(0.03)
    mr.expect(cases[2].hero.position):near(v(10, 0, 0))
    mr.expect((cases[10].hero.position - v(50, 0, 0)):dot(way), "the hardest stagger"):above(0.6)
    for index, case in ipairs(cases) do
      local growth = case.head - (index > 1 and cases[index - 1].head or 0)
      mr.expect(growth, "the growth at " .. index):near(0.11, 0.1)
      mr.expect(case.body.state):equals("animated")
      mr.expect(case.hero):stands()
      mr.expect(case.motion):never_pops()
      mr.expect(case.motion):slides_under(0.08)
    end
  end)

  mr.test("in a fall " .. name .. " a hand is down before the head, and the body comes to rest", function()
    local hero, body = fighter("hero", 0)
    mr.wait(0.5)
    body:hit("chest", way * 130)
    local function lowest(...)
      return math.min(hero:joint(select(1, ...)).position.y, hero:joint(select(-1, ...)).position.y)
    end
    mr.wait_until(function()
      return lowest("left_hand", "right_hand") < 0.12
    end, 2)
    mr.expect(lowest("head")):above(0.3)
    mr.expect(mr.wait_until(function()
      return body.asleep
    end, 5)):equals(true)
  end)
end

mr.test("a stagger stops at a wall, and stagger = 0 leaves the hips to the clips", function()
  mr.ground.box { position = v(0, 0, -0.7), size = { 2, 2, 0.4 } }
  local walled, pushed = fighter("walled", 0)
  local firm, stiff = fighter("firm", 5, { stagger = 0 })
  local plain = fighter("plain", 10)
  mr.wait(0.2)
  pushed:hit("chest", v(0, 0, -100))
  stiff:hit("chest", v(0, 0, -100))
  mr.wait(0.2)
  mr.expect(firm:joint("hips").position):near(plain:joint("hips").position - v(5, 0, 0), 1e-4)
  mr.wait(2)
  mr.expect(walled.position.z):near(-0.2, 0.03)
end)

mr.test("a reaction does not jump as the yaw passes a whole turn", function()
  local hero = mr.character("hero", { yaw = 350 })
  hero:layer("body", { clip = "idle" })
  local ragdoll, motion = hero:ragdoll("ragdoll", {}), mr.watch(hero)
  mr.wait(0.1)
  ragdoll:hit("chest", mr.vec3(0, 0, -10))
  for _ = 1, 40 do
    hero.yaw = (hero.yaw + 0.5) % 360
    mr.wait()
    mr.expect(hero:joint("spine").rotation:angle(hero:joint("hips").rotation)):below(15)
  end
  mr.expect(motion.twist):below(10)
end)
