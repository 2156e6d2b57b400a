-- The demo. W walks, Shift runs, A and D turn, Space jumps, F attacks, E waves and T talks.
-- Change a number and save: she goes on from where she is.
local mr = require "moonrig"

local hero = mr.character("hero", {
  clips = {
    attack = { loop = false, events = { { name = "hit", at = 0.37 } } },
    jump = { loop = false },
    wave = { loop = false },
  },
  params = {
    speed = mr.slider { max = 4 },
    smile = mr.slider { default = 0.6, max = 1 },
    jump = mr.trigger { buffer = 0.15 },
    attack = mr.trigger { buffer = 0.15 },
  },
})

hero:layer("body", {
  entry = "idle",
  states = {
    idle = { clip = "idle" },
    move = {
      blend = "speed",
      points = { { at = 1.4, clip = "walk" }, { at = 4, clip = "run" } },
      match_speed = true,
    },
    jump = { clip = "jump", start = 0.15 },
    attack = { clip = "attack" },
  },
  transitions = {
    { from = { "idle", "move" }, to = "jump", when = "jump", duration = 0.12 },
    { from = { "idle", "move" }, to = "attack", when = "attack", duration = 0.12 },
    { from = "jump", to = "move", when = "phase > 0.56 and speed > 0.2", duration = 0.25 },
    { from = { "jump", "attack" }, to = "idle", when = "phase > 0.85" },
    { from = "idle", to = "move", when = "speed > 0.2", duration = 0.25 },
    { from = "move", to = "idle", when = "speed <= 0.2", duration = 0.35, method = "inertial" },
  },
})
hero:layer("arm", { mask = { upper_chest = 0.4, neck = 0.8, left_shoulder = 0, right_shoulder = 1 } })

-- Sine waves on top of the clips.
hero:wave("breathe", { joint = "chest", axis = "x", amplitude = "1.2 + 0.3 * speed", frequency = "0.3 + 0.1 * speed" })
for side, axis in pairs { left = "z", right = "-z" } do
  hero:wave(side .. "_shake", {
    joint = side .. "_upper_arm",
    chain = side .. "_hand",
    axis = axis,
    amplitude = "0.7 * speed",
    frequency = 6,
    lag = 0.15,
    falloff = 1.3,
  })
end

hero:emotion("face", { happy = "smile" })
hero:blink("blink", {})
hero:lipsync("mouth", { mode = "visemes" })

hero:on("hit", function(event)
  print(string.format("hit at %.2f s", event.time))
end)

function mr.update(dt)
  local state = hero:state("body")
  local wanted = mr.input.down("w") and (mr.input.down("shift") and 4 or 1.4) or 0
  local change = (state == "attack" and 0 or wanted) - hero.params.speed
  hero.params.speed = hero.params.speed + math.max(-10 * dt, math.min(6 * dt, change))
  hero.yaw = hero.yaw + 150 * dt * mr.input.axis("d", "a")
  hero.velocity = hero.forward * hero.params.speed

  for key, trigger in pairs { space = "jump", f = "attack" } do
    if mr.input.pressed(key) then
      hero:fire(trigger)
    end
  end
  if mr.input.pressed("e") then
    hero:play("wave", { layer = "arm" })
  end
  if mr.input.pressed("t") then
    hero:say("../assets/peppers.ogg")
  end
end

mr.task("greet", function()
  print("W walks, Shift runs, A and D turn, Space jumps, F attacks, E waves, T talks")
  mr.wait(0.3)
  hero:play("wave", { layer = "arm" })
  hero:say("../assets/hello.ogg"):wait()
end)
