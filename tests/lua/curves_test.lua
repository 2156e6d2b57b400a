local mr = require "moonrig"
local rig = require "rig"

local function hero_with(params)
  return mr.character("hero", {
    params = params,
    clips = {
      idle = { curves = { grip = 1 } },
      walk = { curves = { grip = 0.2, left_lock = 1 } },
      attack = {
        loop = false,
        curves = { grip = { { 0, 0 }, { 1, 1, ease = "linear" } } },
        events = { { name = "strike", from = 0.2, to = 0.4 } },
      },
    },
  })
end

mr.test("a curve follows its clip's time, range and mirror", function()
  local hero = hero_with()
  hero:play("attack", { speed = 2, range = { 0.2, 1.2 } })
  mr.wait(0.25)
  mr.expect(hero:curve("grip")):near(0.7)
  hero:play("walk", { mirror = true, duration = 0 })
  mr.wait()
  mr.expect({ hero:curve("left_lock"), hero:curve("right_lock") }):equals { 0, 1 }
end)

mr.test("curves blend through blend spaces and layers, with a default for clips that lack them", function()
  local hero = hero_with { mix = 0.5, masked = 0, whole = 0, added = 0 }
  hero:layer("body", { blend = "mix", points = { { at = 0, clip = "idle" }, { at = 1, clip = "walk" } } })
  hero:layer("masked", { clip = "wave", mask = "spine", weight = "masked" })
  hero:layer("whole", { clip = "wave", weight = "whole" })
  hero:layer("added", { clip = "idle", additive = "rest", weight = "added" })
  for _, case in ipairs { { "masked", 1, 0.6, 0.6 }, { "whole", 0.5, 0.3, 1.3 }, { "added", 0.5, 0.8, 1.8 } } do
    hero.params[case[1]] = case[2]
    mr.wait()
    mr.expect(hero:curve("grip")):near(case[3])
    mr.expect(hero:curve("grip", 2)):near(case[4])
  end
end)

for _, method in ipairs { "crossfade", "inertial" } do
  mr.test("a curve has no jump in an interrupted " .. method, function()
    local hero = hero_with()
    hero:layer("body", { clip = "idle" })
    mr.wait()
    local values = { 1 }
    for _, clip in ipairs { "walk", "wave", "idle", "wave" } do
      hero:play(clip, { method = method, duration = 0.3 })
      for _ = 1, clip == "wave" and 25 or 8 do
        mr.wait()
        values[#values + 1] = hero:curve("grip", 0.5)
      end
    end
    mr.expect(rig.largest_step(values)):below(0.08)
    mr.expect(values[#values]):near(0.5)
  end)
end

mr.test("a modifier reads this tick's curve, window and state", function()
  local hero = hero_with { go = mr.trigger {} }
  local inner = { entry = "attack", states = { attack = "attack" } }
  hero:layer("body", {
    entry = "idle",
    states = { idle = "idle", act = inner },
    transitions = { { from = "idle", to = "act", when = "go", duration = 0 } },
  })
  local readers = {
    smile = "curve('grip')",
    frown = "in_window('strike') and 1 or 0",
    blink = "in_state('act') and in_state('body', 'act/attack') and state('body') == 'act/attack' and 1 or 0",
  }
  for morph, value in pairs(readers) do
    hero:wave(morph, { morph = morph, amplitude = 0, offset = value })
  end
  mr.wait()
  mr.expect(hero:morph("blink")):equals(0)
  hero:fire("go")
  for _ = 1, 40 do
    mr.wait()
    mr.expect(hero:morph("smile")):near(hero:curve("grip"))
    mr.expect(hero:morph("frown")):equals(hero:in_window("strike") and 1 or 0)
    mr.expect(hero:morph("blink")):equals(1)
  end
end)

mr.test("a transition reads a curve, and says what it saw", function()
  local hero = hero_with()
  hero:layer("body", {
    entry = "attack",
    states = { attack = "attack", idle = "idle" },
    transitions = { { from = "attack", to = "idle", when = "curve('grip') > 0.49" } },
  })
  mr.wait(0.45)
  mr.expect(hero:why("body", "attack", "idle").text):contains("curve('grip')")
  mr.expect(hero):reaches("body", "idle", 0.1)
end)

mr.test("mistakes are refused", function()
  local hero = hero_with()
  for words, call in pairs {
    ["did you mean 'grip'"] = { hero.curve, hero, "grpi" },
    ["outside the clip"] = { hero.play, hero, "hit", { curves = { late = { { 9, 1 } } } } },
    ["a number, or keys"] = { hero.play, hero, "hit", { curves = { word = "on" } } },
    ["a name in quotes"] = { hero.play, hero, "hit", { speed = "curve(grip)" } },
    ["in_window is a function"] = { hero.play, hero, "hit", { speed = "in_window and 1 or 0" } },
  } do
    mr.expect(function()
      call[1](table.unpack(call, 2))
    end):fails(words)
  end
end)
