local mr = require "moonrig"

mr.test("characters that share a definition keep their own values, functions and handlers", function()
  local entered, heroes = 0, {}
  local layer = {
    entry = "idle",
    states = {
      idle = "idle",
      walk = {
        clip = "walk",
        on_enter = function()
          entered = entered + 1
        end,
      },
    },
    transitions = {
      {
        from = "idle",
        to = "walk",
        when = function(hero)
          return hero.params.go
        end,
      },
    },
  }
  for index = 1, 4 do
    -- The same names lie at other places among the parameters of the last.
    local params = { go = index > 1, size = index, before = index == 4 and 0 or nil }
    heroes[index] = mr.character("hero" .. index, { params = params })
    heroes[index]:layer("body", layer)
    heroes[index]:wave("smile", { morph = "smile", amplitude = 0, offset = "size / 10" })
  end
  mr.wait(0.1)
  for index, hero in ipairs(heroes) do
    mr.expect(hero:state("body")):equals(index > 1 and "walk" or "idle")
    mr.expect(hero:morph("smile")):near(index / 10)
  end
  mr.expect(entered):equals(3)
end)

mr.test("a table that is changed between two characters is read again, and noise stays each one's own", function()
  local layer, heroes = {}, {}
  for index, clip in ipairs { "walk", "run", "run" } do
    layer.clip = clip
    heroes[index] = mr.character("hero" .. index)
    heroes[index]:layer("body", layer)
    heroes[index]:noise("fret", { morph = "frown", amplitude = 1 })
  end
  mr.wait(0.3)
  mr.expect({ heroes[1]:status("body").clips[1].name, heroes[2]:status("body").clips[1].name }):equals { "walk", "run" }
  mr.expect(math.abs(heroes[2]:morph("frown") - heroes[3]:morph("frown"))):above(1e-3)
end)

mr.test("a distant character is posed less often, but goes as far, steps as often and keeps time", function()
  local function walker(name, x)
    local hero = mr.character(name, { position = mr.vec3(x, 0, 0), velocity = mr.vec3(0, 0, 1.4) })
    local own = { hero = hero, steps = 0, poses = 0 }
    hero:layer("body", { clip = "walk" })
    hero:wave("clock", { morph = "smile", amplitude = 1, frequency = 0.1 })
    hero:on("footstep", function()
      own.steps = own.steps + 1
    end)
    return own
  end
  local near, far = walker("near", 0), walker("far", 100)
  mr.lod { around = near.hero, distance = 10, slowest = 4 }
  for _ = 1, 120 do
    mr.wait()
    for _, own in ipairs { near, far } do
      own.poses, own.last = own.poses + (own.hero:morph("smile") ~= own.last and 1 or 0), own.hero:morph("smile")
    end
  end
  mr.expect(near.poses):equals(120)
  mr.expect(far.poses):near(30, 1)
  mr.expect({ far.steps, far.hero.position.z }):equals { near.steps, near.hero.position.z }
  mr.lod()
  mr.wait()
  mr.expect(far.hero:morph("smile")):near(near.hero:morph("smile"), 1e-6)
  mr.expect(far.hero:joint("head").position - mr.vec3(100, 0, 0)):near(near.hero:joint("head").position, 1e-4)
end)
