-- Feet on a ramp and on stairs. W, A, S and D move her, and Q and E turn her on the spot.
local mr = require "moonrig"

mr.ground.floor "grass"
mr.ground.ramp { position = mr.vec3(0, 0, 1), length = 2.5, height = 0.9, surface = "wood", color = "#a88458" }
mr.ground.box { position = mr.vec3(0, 0, 4.25), size = { 2, 0.9, 1.5 }, surface = "stone" }
mr.ground.stairs { position = mr.vec3(0, 0, 6.92), yaw = 180, steps = 6, surface = "stone" }

local hero = mr.character("hero", { controller = {} })
hero:layer("body", { gaits = { "idle", "walk" } })
hero:feet("feet", {})
mr.camera.follow(hero)

function mr.update(dt)
  hero:steer(mr.input.move() * 1.1)
  hero.yaw = hero.yaw + mr.input.axis("e", "q") * 120 * dt
end
