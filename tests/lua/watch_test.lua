local mr = require "moonrig"

---Walks, and cuts to a run after three seconds.
---@param name string
---@param position? mr.Vector
local function walker(name, position)
  local hero = mr.character(name, { position = position, velocity = mr.vec3(0, 0, 1.4) })
  hero:layer("body", { clip = "walk" })
  mr.task(name, function()
    mr.wait(3)
    hero:play("run", { duration = 0 })
  end)
  return hero
end

local function expect_alike(far, near)
  local motion, plain = mr.watch(far), mr.watch(near)
  mr.wait(3.1)
  mr.expect(motion.slide):near(plain.slide, 0.002)
  mr.expect(motion.sink):near(plain.sink, 0.001)
  mr.expect(#motion.pops):equals(#plain.pops)
  mr.expect(#motion.pops):above(0)
end

mr.test("a watch measures the same under level of detail", function()
  local near, far = walker("near"), walker("far", mr.vec3(100, 0, 0))
  mr.lod { around = near, distance = 10, slowest = 8 }
  mr.wait(0.2)
  expect_alike(far, near)
end)

for _, kilometres in ipairs { 10, 1000 } do
  mr.test("a watch measures the same " .. kilometres .. " km from the origin", function()
    expect_alike(walker("far", mr.vec3(1, 0, -1) * kilometres * 1000), walker("near"))
  end)
end

mr.test("locked feet hold as still 10 km from the origin, up a ramp too", function()
  local function motion_from(name, start)
    mr.ground.ramp { position = start + mr.vec3(0, 0, 4), length = 20, height = 2 }
    local hero = mr.character(name, { position = start, velocity = mr.vec3(0, 0, 1.4), grounded = true })
    hero:layer("body", { clip = "walk" })
    hero:feet("feet", {})
    return mr.watch(hero)
  end
  -- The far one crosses a line 16 m from a multiple of 32, where the feet move their own origin.
  local plain, motion = motion_from("near", mr.vec3(0, 0, 0)), motion_from("far", mr.vec3(1e4, 0, 9992))
  mr.wait(10)
  mr.expect(motion.slide):near(plain.slide, 0.01)
  mr.expect(motion.sink):near(plain.sink, 0.002)
  mr.expect(#motion.pops):equals(#plain.pops)
end)
