-- The scene that every host is checked on. The host steers her over the stairs, makes her smile, wave, speak and jump,
-- and saves a recording. `moonrig trace` must then give the same joints and morphs from that recording.
local mr = require "moonrig"

mr.ground.stairs { position = mr.vec3(0, 0, 1.5), steps = 4, width = 3, surface = "stone" }

local hero = mr.character("hero", { controller = {}, params = { smile = mr.slider { max = 1 }, wave = mr.trigger() } })
hero:layer("body", { gaits = { "idle", "walk", "run" } })
hero:layer("arm", {
  mask = "right_shoulder",
  entry = "rest",
  states = { rest = {}, wave = { clip = "wave", loop = false } },
  transitions = { { from = "rest", to = "wave", when = "wave" }, { from = "wave", to = "rest", when = "finished" } },
})
hero:feet("feet", {})
hero:spring("ponytail", { from = "hair_1", to = "hair_4", frequency = 2, damping = 0.3 })
hero:emotion("face", { happy = "smile" })
hero:lipsync("mouth", { mode = "visemes" })

function mr.update()
  if mr.input.pressed "t" then
    hero:say("../assets/hello.ogg", { transcript = "../assets/hello.txt" })
  end
end
