-- A walk at 1.4 m/s whose travel is root motion, for checking that it arrives in other programs on a root bone.
local mr = require "moonrig"

local hero = mr.character("hero", { root_motion = true, velocity = mr.vec3(0, 0, 1.4) })
hero:layer("body", { clip = "walk" })
hero:layer("dodge", { clip = "dodge", weight = 0 })
