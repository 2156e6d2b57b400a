local mr = require "moonrig"

--- Returns the largest change in a hand's or a foot's velocity in a tick, over three seconds of a clip.
local function worst_jolt(name, clip)
  local hero = mr.character(name, { clips = { it = clip } })
  hero:play("it")
  mr.wait(0.3)
  local worst, paths = 0, { left_hand = {}, right_foot = {} }
  for tick = 1, 180 do
    mr.wait()
    for joint, path in pairs(paths) do
      path[tick] = hero:joint(joint).position
      if tick > 2 then
        worst = math.max(worst, (path[tick] - path[tick - 1] * 2 + path[tick - 2]):length())
      end
    end
  end
  return worst
end

mr.test("closes a span in pose and in velocity", function()
  local authored = worst_jolt("authored", { name = "walk" })
  mr.expect(worst_jolt("cut", { name = "walk", range = { 0.1, 0.9 } })):above(4 * authored)
  mr.expect(worst_jolt("closed", { name = "walk", cycle = { from = 0.1, to = 0.9 } })):below(1.3 * authored)
end)

mr.test("leaves a good loop as it is", function()
  local plain, cut = mr.character("plain", {}), mr.character("cut", {})
  plain:play("walk")
  cut:play("walk", { cycle = true })
  for _ = 1, 150 do
    mr.wait()
    mr.expect(cut:joint("left_foot").position:distance(plain:joint("left_foot").position)):below(0.005)
  end
end)

mr.test("fires footsteps, and counts events from the start of the loop", function()
  local clip = { name = "walk", cycle = { 0.1, 0.9 }, events = { { name = "mark", at = 0.05 } } }
  local hero, marks, steps = mr.character("hero", { clips = { it = clip } }), {}, 0
  hero:on("mark", function()
    table.insert(marks, mr.time())
  end)
  hero:on("footstep", function()
    steps = steps + 1
  end)
  hero:play("it")
  mr.wait(4)
  mr.expect(marks[2]):near(0.85, 0.02)
  mr.expect(steps):near(10, 1)
end)

mr.test("tells two cycles of a clip apart in a message", function()
  mr.expect(function()
    local gaits = { { clip = "walk", cycle = true }, { clip = "walk", cycle = 1 } }
    mr.character("hero", {}):layer("body", { gaits = gaits })
  end):fails("'walk' (cycle = true) and 'walk' (cycle = 1) go the same way")
end)

mr.test("refuses a cycle that is not there", function()
  local hero = mr.character("hero", {})
  for _, case in ipairs {
    { "idle", true, "cycle = true finds no cycle that moves" },
    { "walk", "run", 'lists its 1, of kind "walk"' },
    { "walk", 2, "cycle = 2 finds no such cycle" },
    { "walk", 0, "cycle" },
    { "walk", false, "a number from `moonrig inspect`" },
    { "walk", "wlak", "walk" },
    { "walk", { 0.5, 9 }, "is outside the clip" },
    { "walk", { 0.5, 0.2 }, "must end at least 0.1 s after it starts" },
    { "walk", { 0, 0 / 0 }, "cycle" },
  } do
    mr.expect(function()
      hero:play(case[1], { cycle = case[2] })
    end):fails(case[3])
  end
end)
