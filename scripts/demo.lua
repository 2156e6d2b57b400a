-- The demo: a playground. Change a number and save, and she goes on from where she is.
local mr = require "moonrig"

mr.ground.stairs { position = mr.vec3(0, 0, -3), yaw = 180, steps = 8, rise = 0.15, run = 0.3 }
mr.ground.ramp { position = mr.vec3(-3, 0, -1.4), yaw = 180, length = 4, height = 1.2 }
mr.ground.box { position = mr.vec3(-1.5, 0, -6.9), size = { 5, 1.2, 3 } } -- the ledge
mr.ground.box { position = mr.vec3(4.5, 0, -2), size = { 0.4, 2.2, 5 } } -- the wall
local lift = mr.ground.box { position = mr.vec3(2, 0, -6.9), size = { 2, 0.2, 2 }, color = "#4f9d9a" }

local hero = mr.character("hero", {
  controller = { steering = "not attacking" },
  clips = {
    attack = { loop = false, events = { { name = "hit", at = 0.37 } } },
    jump = { loop = false },
    wave = { loop = false },
  },
  params = { attack = mr.trigger { buffer = 0.15 }, attacking = false, smile = mr.slider { default = 0.6, max = 1 } },
})

hero:layer("body", {
  entry = "move",
  states = {
    move = { gaits = { "idle", "walk", "run" } },
    jump = { clip = "jump", range = { 0.37, 0.84 }, speed = 0.6 },
    fall = { clip = "jump", range = { 0.78, 0.84 }, speed = 0.2 },
    land = { clip = "jump", start = 0.87 },
    attack = { clip = "attack" },
  },
  transitions = {
    { from = { "move", "land", "attack" }, to = "jump", when = "airborne and vertical_speed > 1", duration = 0.1 },
    { from = { "move", "land", "attack" }, to = "fall", when = "air_time > 0.1", duration = 0.25 },
    { from = { "jump", "fall" }, to = "land", when = "not airborne", duration = 0.08 },
    { from = { "move", "land" }, to = "attack", when = "attack", duration = 0.12 },
    { from = "land", to = "move", when = "speed > 0.5 or phase > 0.85", duration = 0.2 },
    { from = "attack", to = "move", when = "phase > 0.8" },
  },
})
hero:layer("arm", { mask = { upper_chest = 0.4, neck = 0.8, left_shoulder = 0, right_shoulder = 1 } })
hero:feet("feet", {})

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

mr.camera.follow(hero, { yaw = 180, distance = 3.2 })
mr.hud {
  { "Move", "W A S D", "Left stick" },
  { "Look", "Drag", "Right stick" },
  { "Run", "Shift", "Right bumper" },
  { "Strafe", "Q", "Left bumper" },
  { "Jump", "Space", "South" },
  { "Attack", "F", "West" },
  { "Wave", "E", "North" },
  { "Talk", "T", "East" },
}

local down, pressed = mr.input.down, mr.input.pressed

function mr.update()
  local speed = (down "shift" or down "pad_right_bumper") and 4 or 1.4
  local strafing = down "q" or down "pad_left_bumper"
  hero:steer(mr.input.move() * speed, strafing and mr.camera.yaw() or nil)
  hero.params.attacking = hero:state("body") == "attack"

  if pressed "space" or pressed "pad_south" then
    hero:jump()
  end
  if pressed "f" or pressed "pad_west" then
    hero:fire("attack")
  end
  if pressed "e" or pressed "pad_north" then
    hero:play("wave", { layer = "arm" })
  end
  if pressed "t" or pressed "pad_east" then
    hero:say("../assets/peppers.ogg")
  end

  lift.position = mr.vec3(2, 0.5 - 0.5 * math.cos(0.8 * mr.time()), -6.9)
end

mr.task("greet", function()
  mr.wait(0.3)
  hero:play("wave", { layer = "arm" })
  hero:say("../assets/hello.ogg"):wait()
end)
