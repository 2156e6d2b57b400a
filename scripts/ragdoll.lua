-- Hold W to run. J is a light hit, which she yields to. K is a hard one: she falls, and then gets up.
local mr = require "moonrig"

local hero = mr.character("hero", { params = { speed = 0 } })
hero:layer("body", {
  blend = "speed",
  points = { { at = 0, clip = "idle" }, { at = 1.4, clip = "walk" }, { at = 4, clip = "run" } },
  damping = 0.1,
})
local body = hero:ragdoll("ragdoll", {})
-- After the ragdoll, so that it rests on the floor.
hero:spring("ponytail", { from = "hair_1", radius = 0.04, gravity = 3 })

function mr.update()
  if mr.input.pressed("j") then
    body:hit("chest", hero.forward * -40)
  elseif mr.input.pressed("k") then
    body:hit("chest", hero.forward * -130)
  end

  if body.asleep then
    local clip = body.facing == "up" and "get_up" or "get_up_front"
    hero:play(clip, { loop = false, range = { 0, 2.4 }, duration = 0, fade_out = 0.4, restart = true })
    body:recover { duration = 0.4 }
  end

  local is_up = body.state ~= "limp" and #hero:status().clips == 0
  hero.params.speed = is_up and mr.input.down("w") and 4 or 0
  hero.velocity = hero.forward * hero.params.speed
end
