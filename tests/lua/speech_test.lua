local mr = require "moonrig"

local PEPPERS = "../../assets/peppers.ogg"
local VISEMES = { "sil", "PP", "FF", "TH", "DD", "kk", "CH", "SS", "nn", "RR", "aa", "E", "ih", "oh", "ou" }
local BOO = { { 0.5, 0.56, "PP" }, { 0.56, 0.9, "ou" } }

local function speaker(name, options)
  local hero = mr.character(name)
  options.mode = "visemes"
  hero:lipsync("mouth", options)
  return hero
end

local function spoken(hero)
  local total = 0
  for _, viseme in ipairs(VISEMES) do
    total = total + hero:morph("viseme_" .. viseme)
  end
  return total
end

local function smile_and_blink(pose)
  pose:set_morph("smile", 1)
  pose:set_morph("blink", 1)
end

for _, order in ipairs { "before", "after" } do
  mr.test("lips close and round early, with a smile put on " .. order, { rate = 30 }, function()
    local hero = mr.character("hero", {})
    hero:modifier("before", { apply = smile_and_blink, weight = order == "before" and 1 or 0 })
    hero:lipsync("mouth", { mode = "visemes" })
    hero:modifier("after", { apply = smile_and_blink, weight = order == "after" and 1 or 0 })
    hero:say { cues = BOO }
    local closest, rounds = 0, nil
    while mr.time() < 1.2 do
      mr.wait()
      closest = math.max(closest, hero:morph("viseme_PP"))
      rounds = rounds or (hero:morph("viseme_ou") > 0.01 and mr.time() or nil)
      mr.expect(spoken(hero)):below(1.0001)
      mr.expect(hero:morph("smile")):above(0.69)
      mr.expect(hero:morph("blink")):equals(1)
    end
    mr.expect(closest):above(0.9)
    mr.expect(0.56 - rounds):near(0.07, 0.03)
    mr.expect({ spoken(hero), hero:morph("smile") }):equals { 0, 1 }
  end)
end

mr.test("some of a smile stays through a vowel", function()
  local hero = speaker("hero", { emotion = 0.4 })
  hero:emotion("mood", { happy = 1 })
  hero:say { cues = { { 0, 1, "aa" } } }
  mr.wait(0.5)
  mr.expect(hero:morph("smile")):near(0.4, 1e-5)
  mr.expect(hero:morph("viseme_aa")):near(1, 1e-5)
end)

mr.test("a recording shuts the lips and opens them, on visemes or on a jaw alone", function()
  local hero, jawed, rest = speaker("hero", {}), speaker("jawed", { joint = "jaw" }), mr.character("rest")
  local line, widest = mr.sound(PEPPERS, { transcript = "../../assets/peppers.txt" }), 0
  -- For each p, b and m: the most that the lips shut, and the least that the jaw is open.
  local closures, closure = {}, nil
  hero:say(line)
  jawed:say(line)
  while line.playing do
    mr.wait()
    local angle = jawed:joint("jaw").rotation:angle(rest:joint("jaw").rotation)
    if hero:mouth().viseme ~= "PP" then
      closure = nil
    elseif not closure then
      closure = { lips = 0, jaw = 90 }
      closures[#closures + 1] = closure
    end
    if closure then
      closure.lips, closure.jaw = math.max(closure.lips, hero:morph("viseme_PP")), math.min(closure.jaw, angle)
    end
    widest = math.max(widest, angle)
  end
  mr.expect(#closures):equals(10)
  for _, own in ipairs(closures) do
    mr.expect(own.lips):above(0.9)
    mr.expect(own.jaw):below(0.1)
  end
  mr.expect(widest):above(10)
  mr.expect(spoken(jawed)):equals(0)
end)

mr.test("a table maps visemes and phonemes to morphs and joints, and lends what it lacks", function()
  local hero = speaker("hero", {
    shapes = { aa = { { joint = "jaw", axis = "x", amount = 12 }, browUp = 0.5 }, ou = "viseme_ou" },
    phonemes = { ["ø"] = { viseme_E = 0.25 } },
  })
  local rest = mr.character("rest")
  hero:say { cues = { { 0, 1, "aa" }, { 1, 2, "oh" }, { 2, 3, "oh", "ø" } } }
  mr.wait(0.5)
  mr.expect(hero:joint("jaw").rotation:angle(rest:joint("jaw").rotation)):near(12, 0.01)
  mr.expect(hero:morph("browUp")):near(0.5)
  mr.wait(1)
  mr.expect({ hero:morph("viseme_ou"), hero:morph("viseme_oh") }):equals { 1, 0 }
  mr.wait(1)
  mr.expect({ hero:morph("viseme_ou"), hero:morph("viseme_E"), hero:mouth().phoneme }):equals { 0, 0.25, "ø" }
end)

mr.test("text alone is a line, also for a mouth that goes by loudness", function()
  local hero, plain = speaker("hero", {}), mr.character("plain")
  plain:lipsync("mouth", {})
  local line = mr.sound("not_recorded.wav", { text = "Move, Bob!" })
  local handle, shapes, widest = hero:say(line), {}, 0
  plain:say { text = "Move, Bob!" }
  while handle.playing do
    local viseme = hero:mouth().viseme
    shapes[#shapes + 1] = shapes[#shapes] ~= viseme and viseme or nil
    widest = math.max(widest, plain:morph("jawOpen"))
    mr.wait()
  end
  mr.expect(table.concat(shapes, " ")):equals("sil PP ou FF sil PP aa PP sil")
  mr.expect(mr.time()):near(line.duration, 0.02)
  mr.expect(line.placeholder):equals(true)
  mr.expect(widest):above(0.8)
end)

mr.test("markup and directions are not spoken, and a line of them alone still has a length", function()
  local plain = mr.sound({ text = "Go now." }).duration
  mr.expect(mr.sound({ text = "(sighs) Go <color=#ff0000>now</color>." }).duration):equals(plain)
  for _, text in ipairs { "[laughs]", "...", "…" } do
    mr.expect(mr.sound({ text = text }).duration, text):equals(1)
  end
end)

mr.test("a line that is cut off lets go of the mouth smoothly", function()
  local hero = speaker("hero", {})
  local line = hero:say { cues = { { 0, 1, "aa" } } }
  mr.wait(0.5)
  line:stop()
  mr.wait()
  mr.expect(hero:morph("viseme_aa")):near(0.75, 0.1)
  mr.wait(0.07)
  mr.expect(spoken(hero)):equals(0)
end)

mr.test("she blinks and glances, and nods only while she speaks", function()
  local hero, rest = mr.character("hero"), mr.character("rest")
  hero:blink("blink", { every = 1 })
  hero:glance("glance", { amount = 5, every = 0.5 })
  hero:nod("nod", { amount = 4 })
  local function turn(joint)
    return hero:joint(joint).rotation:angle(rest:joint(joint).rotation)
  end
  local blinks, was_shut, eyes, head = 0, false, 0, 0
  while mr.time() < 10 do
    mr.wait()
    local is_shut = hero:morph("blink") > 0.95
    blinks, was_shut, eyes = blinks + (is_shut and not was_shut and 1 or 0), is_shut, math.max(eyes, turn("left_eye"))
  end
  mr.expect(blinks):near(10, 3)
  mr.expect(eyes):near(4.5, 1.2)
  mr.expect(turn("head")):near(0, 1e-3)
  local line, motion = hero:say(PEPPERS), mr.watch(hero)
  while line.playing do
    mr.wait()
    head = math.max(head, turn("head"))
  end
  mr.expect(head):near(4, 2)
  mr.expect(motion):never_pops()
end)

mr.test("a cutscene's tracks keep in step by cues and times, and stop together", function()
  local log = {}
  local function note(what)
    log[#log + 1] = ("%s %.1f"):format(what, mr.time())
  end
  local cutscene = mr.cutscene("scene", {
    first = function(scene)
      scene:at(1)
      scene:cue("go")
      note("gave")
      scene:at(3)
      note("late")
    end,
    second = function(scene)
      scene:wait("go")
      mr.camera.cut { position = mr.vec3(0, 1, 3), target = mr.vec3(0, 1, 0) }
      note(mr.camera.move({ position = mr.vec3(0, 1, 1), duration = 0.5 }):wait())
    end,
  })
  mr.wait(2)
  cutscene:stop()
  mr.wait(2)
  mr.expect(log):equals { "gave 1.0", "finished 1.5" }
end)

mr.test("mistakes are refused", function()
  local hero = mr.character("hero")
  for words, options in pairs {
    ["unknown viseme 'oo'"] = { shapes = { oo = "smile" } },
    ["unknown morph 'smiel'"] = { shapes = { aa = { smiel = 1 } } },
    ["lacks the morphs"] = { face = "arkit" },
    ['is for mode = "amplitude"'] = { gain = 2 },
    ["the mouth at rest"] = { pictures = {} },
  } do
    options.mode = "visemes"
    mr.expect(function()
      hero:lipsync("mouth", options)
    end):fails(words)
  end
  for words, line in pairs {
    ["no words to say"] = { text = " " },
    ["a line needs a sound"] = {},
    ["inside the one"] = { cues = { { 0, 1, "aa" }, { 0.5, 2, "PP" } } },
    ["nothing.tsv: no such file"] = { cues = "nothing.tsv" },
  } do
    mr.expect(function()
      hero:say(line)
    end):fails(words)
  end
end)
