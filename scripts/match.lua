-- Motion matching: she is steered through a folder of raw takes. Open the Why tab to see what each search weighs.
local mr = require "moonrig"

local hero = mr.character("hero", { clips = { "../assets/takes/" }, controller = {} })
hero:layer("body", { match = true })
hero:feet("feet", {})

mr.ground.ramp { position = mr.vec3(-3, 0, 2), length = 5, height = 1 }
mr.camera.follow(hero)
mr.hud {
  { "Move", "W A S D", "Left stick" },
  { "Run", "Shift", "Right bumper" },
  { "Strafe", "Q", "Left bumper" },
}

local down = mr.input.down

function mr.update()
  local speed = (down "shift" or down "pad_right_bumper") and 4 or 1.4
  local strafing = down "q" or down "pad_left_bumper"
  hero:steer(mr.input.move() * speed, strafing and mr.camera.yaw() or nil)
end
