local mr = require "moonrig"
local v = mr.vec3

local PEPPERS = "../../assets/peppers.ogg"

local function actor(name, position, yaw)
  local one = mr.character(name, { position = position, yaw = yaw })
  one:layer("body", { clip = "idle" })
  return one
end

-- The degrees between an actor's line of sight and the way to another's eyes.
local function gaze_error(one, other)
  local eye = one:socket("left_eye")
  local eyes = (other:joint("left_eye").position + other:joint("right_eye").position) / 2
  return mr.rotation_between(eye.rotation * v(0, 0, 1), eyes - eye.position):angle()
end

mr.test("a listener looks at whoever speaks, and at no one before", function()
  local listener, left, right =
    actor("listener", v(), 0), actor("left", v(1.5, 0, 1.5), 0), actor("right", v(-2, 0, 1), 0)
  listener:converse("look", { nod = 0 })
  local motion = mr.watch(listener)
  mr.wait(1)
  mr.expect(gaze_error(listener, left)):above(30)
  for _, speaker in ipairs { left, right } do
    speaker:say(PEPPERS):wait()
    mr.wait(0.5)
    mr.expect(gaze_error(listener, speaker)):below(2)
  end
  mr.expect(motion):never_pops()
end)

mr.test("a listener nods now and then, and not in silence", function()
  local still, nodder = actor("still", v(), 0), actor("nodder", v(), 0)
  local speaker = actor("speaker", v(0, 0, 1.5), 180)
  still:converse("look", { nod = 0 })
  nodder:converse("look", {})
  local function deepest(seconds)
    local dip = 0
    for _ = 1, 60 * seconds do
      mr.wait()
      dip = math.max(dip, nodder:joint("head").rotation:angle(still:joint("head").rotation))
    end
    return dip
  end
  mr.expect(deepest(2)):below(0.1)
  speaker:say(PEPPERS)
  mr.expect(deepest(6)):near(6, 1.5)
  mr.expect(deepest(3)):below(0.1)
end)

mr.test("a speaker glances away, and looks back to hand over", function()
  local speaker, listener = actor("speaker", v(), 0), actor("listener", v(0, 0, 1.5), 180)
  speaker:converse("look", {})
  local line = speaker:say { text = ("One thing follows another. "):rep(5) }
  mr.wait(0.8)
  local widest, ticks_away, ticks = 0, 0, 0
  while line.playing do
    mr.wait()
    local miss = gaze_error(speaker, listener)
    widest, ticks_away, ticks = math.max(widest, miss), ticks_away + (miss > 8 and 1 or 0), ticks + 1
  end
  mr.expect(widest):near(21, 6)
  mr.expect(ticks_away / ticks):near(0.25, 0.2)
  mr.expect(gaze_error(speaker, listener)):below(2)
end)

mr.test("a speaker's hands come up and beat, and go back to the clip", function()
  local plain, speaker = actor("plain", v(), 0), actor("speaker", v(), 0)
  speaker:gesture("hands", { hands = "right" })
  local motion = mr.watch(speaker)
  local function lift(hand)
    return speaker:joint(hand).position.y - plain:joint(hand).position.y
  end
  speaker:say(PEPPERS)
  mr.wait(1)
  local last, was_rising, beats = lift "right_hand", false, 0
  for _ = 1, 180 do
    mr.wait()
    local now = lift "right_hand"
    beats, was_rising, last = beats + (was_rising and now < last and 1 or 0), now > last, now
    mr.expect(now):above(0.08)
    mr.expect(lift "left_hand"):equals(0)
  end
  mr.expect(beats):near(8, 4)
  mr.wait(4)
  mr.expect(lift "right_hand"):near(0, 1e-4)
  mr.expect(motion):never_pops()
end)

mr.test("a gesture leaves a waving arm alone", function()
  local plain, speaker = actor("plain", v(), 0), actor("speaker", v(), 0)
  speaker:gesture("hands", {})
  for _, one in ipairs { plain, speaker } do
    one:play("wave", { loop = false })
  end
  speaker:say(PEPPERS)
  mr.wait(1)
  mr.expect(speaker:joint("right_hand").position):near(plain:joint("right_hand").position, 1e-4)
end)

mr.test("two pairs keep to themselves, and a conversation ends with its silence", function()
  local cast = {}
  for index, x in ipairs { 0, 1, 6, 7 } do
    cast[index] = actor("actor" .. index, v(x, 0, 0), 0)
    cast[index]:converse("look", { away = 0, nod = 0 })
  end
  cast[1]:say { text = "Hello there, my friend." }
  cast[3]:say { text = ("And so it goes on. "):rep(3) }
  mr.wait(3.5)
  for one, other in pairs { 2, 1, 4, 3 } do
    mr.expect(gaze_error(cast[one], cast[other])):below(6)
  end
  mr.wait(10)
  mr.expect(gaze_error(cast[2], cast[1])):above(60)
end)

mr.test("a chosen partner is looked at whoever speaks", function()
  local chosen, speaker = actor("chosen", v(2, 0, 2), 0), actor("speaker", v(-1, 0, 1), 0)
  local listener = actor("listener", v(), 0)
  listener:converse("look", { partner = chosen })
  speaker:say(PEPPERS)
  mr.wait(2)
  mr.expect(gaze_error(listener, chosen)):below(2)
end)

mr.test("a gesture starts smoothly from a bent arm", function()
  local speaker = actor("speaker", v(), 0)
  speaker:ik("rest", { to = "right_hand", target = v(-0.25, 0.95, 0.2), pole = v(-3, 1, 0), weight = 0.5 })
  speaker:gesture("hands", { hands = "right" })
  mr.wait(0.5)
  local motion = mr.watch(speaker)
  speaker:say(PEPPERS):wait()
  mr.wait(3)
  mr.expect(motion):never_pops()
end)

mr.test("a hand that holds a prop leaves the gestures to the other", function()
  local plain, speaker, waver = actor("plain", v(), 0), actor("speaker", v(), 0), actor("waver", v(), 0)
  speaker:gesture("hands", {})
  waver:gesture("hands", { hands = "right" })
  local mug = mr.character("mug", { scale = 0.1 })
  mug:attach(speaker, "right_palm")
  mr.character("wand", { scale = 0.1 }):attach(waver, "right_hand")
  local function lift(one, hand)
    return one:joint(hand).position.y - plain:joint(hand).position.y
  end
  for _, one in ipairs { speaker, waver } do
    one:say { text = ("One thing follows another. "):rep(9) }
  end
  mr.wait(1)
  for _ = 1, 20 do
    mr.wait(0.2)
    mr.expect(lift(speaker, "right_hand")):equals(0)
    mr.expect(lift(speaker, "left_hand")):above(0.08)
    mr.expect(lift(waver, "right_hand")):above(0.08)
  end
  mug:detach()
  local highest = 0
  for _ = 1, 40 do
    mr.wait(0.2)
    highest = math.max(highest, lift(speaker, "right_hand"))
  end
  mr.expect(highest):above(0.08)
end)

mr.test("a gesture gives way smoothly to a reach", function()
  local speaker = mr.character("speaker", { params = { reach = 0 } })
  speaker:layer("body", { clip = "idle" })
  speaker:ik("reach", { to = "right_hand", target = v(-0.3, 0.9, 0.1), weight = "reach" })
  speaker:gesture("hands", { hands = "right" })
  local motion = mr.watch(speaker)
  speaker:say(PEPPERS)
  mr.wait(1)
  for tick = 1, 60 do
    speaker.params.reach = tick / 60
    mr.wait()
  end
  mr.expect(speaker:joint("right_hand").position):near(v(-0.3, 0.9, 0.1), 0.01)
  mr.expect(motion):never_pops()
end)

mr.test("a laugh shakes the jaw and throws the head back, and a sigh drops it", function()
  local plain, speaker = actor("plain", v(), 0), actor("speaker", v(), 0)
  speaker:lipsync("mouth", { mode = "visemes" })
  speaker:nod("nod", {})
  local motion = mr.watch(speaker)
  local function perform(text)
    local line = speaker:say { text = text }
    local highest, lowest, pulses, last, was_opening = 0, 0, 0, 0, false
    while line.playing do
      mr.wait()
      local gaze = (speaker:socket("head").rotation * v(0, 0, 1) - plain:socket("head").rotation * v(0, 0, 1)).y
      local open = speaker:morph("viseme_aa")
      highest, lowest = math.max(highest, math.deg(gaze)), math.min(lowest, math.deg(gaze))
      pulses, was_opening, last = pulses + (was_opening and open < last and 1 or 0), open > last, open
    end
    mr.wait(1)
    mr.expect(speaker:morph("viseme_aa")):equals(0)
    return highest, lowest, pulses
  end
  local highest, _, pulses = perform "[laughs]"
  mr.expect(highest):above(4)
  mr.expect(pulses):near(4, 1)
  local _, lowest, breaths = perform "[sighs]"
  mr.expect(lowest):below(-4)
  mr.expect(breaths):equals(1)
  mr.expect(motion):never_pops()
end)
