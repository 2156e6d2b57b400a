local mr = require "moonrig"

local PEPPERS = "../../assets/peppers.ogg"
local TEXT = "Papa bought five fresh peppers. {cue=turn}{emotion=sad 0.5}My father moved a blue spoon to the moon."

local function speaker()
  local hero = mr.character("hero", {})
  hero:emotion("mood", { damping = 0.02 })
  return hero
end

mr.test("each word is an event, at the time that the sound lists", function()
  local hero, heard = speaker(), {}
  local sound = mr.sound(PEPPERS, { text = TEXT })
  hero:on("word", function(event)
    heard[#heard + 1] = event
  end)
  local began = mr.time()
  hero:say(sound):wait()
  mr.expect(#heard):equals(14)
  for index, word in ipairs(sound.words) do
    mr.expect(heard[index].word):equals(word.word)
    mr.expect(heard[index].time - began):near(word.from, 1e-6)
  end
  mr.expect(sound.words[5].word):equals("peppers")
end)

mr.test("a task waits for a word or a cue", function()
  local hero, cues = speaker(), 0
  hero:on("turn", function()
    cues = cues + 1
  end)
  local line = hero:say(PEPPERS, { text = TEXT })
  mr.expect(line:wait_for("turn")):equals(true)
  mr.expect(line:wait_for("Moved")):equals(true)
  mr.wait(0.03)
  mr.expect(hero:mouth().viseme):equals("PP")
  mr.expect(cues):equals(1)
  mr.expect(line:wait_for("Papa")):equals(false)
  local _, fault = pcall(line.wait_for, line, "spon")
  mr.expect(tostring(fault):find("'spoon'") ~= nil):equals(true)
end)

mr.test("a line's emotion shows until a tag changes it, and ends with the line", function()
  local hero = speaker()
  local line = hero:say(PEPPERS, { text = TEXT, emotion = "happy", intensity = 0.8 })
  line:wait_for("five")
  mr.expect(hero:morph("smile")):near(0.8, 0.01)
  line:wait_for("blue")
  mr.expect(hero:morph("smile")):near(0, 0.01)
  mr.expect(hero:morph("browUp")):near(0.3, 0.01)
  line:wait()
  mr.wait(0.5)
  mr.expect(hero:morph("browUp")):near(0, 0.01)
end)
