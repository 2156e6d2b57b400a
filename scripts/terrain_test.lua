local mr = require "moonrig"

local function cross(key)
  local motion = mr.watch(mr.find("hero"))
  mr.input.hold(key)
  mr.wait(7.5)
  mr.input.release(key)
  mr.wait(1)
  return motion
end

mr.test("goes up the ramp and down the stairs on the ground", function()
  mr.load("terrain.lua")
  local surfaces = {}
  mr.find("hero"):on("footstep", function(event)
    if surfaces[#surfaces] ~= event.surface then
      table.insert(surfaces, event.surface)
    end
  end)
  mr.expect(cross("w")):sinks_under(0.01)
  mr.expect(table.concat(surfaces, " ")):equals("grass wood stone grass")
end)

mr.test("goes up the stairs and down the ramp on the ground", function()
  mr.load("terrain.lua")
  mr.find("hero"):teleport(mr.vec3(0, 0, 8), 180)
  mr.expect(cross("s")):sinks_under(0.01)
  mr.expect(mr.find("hero").position.z):below(0)
end)

mr.test("steps round when it turns on the spot", function()
  mr.load("terrain.lua")
  local motion = mr.watch(mr.find("hero"))
  mr.input.hold("q")
  mr.wait(1.5)
  mr.expect(motion):slides_under(0.1)
  mr.expect(mr.find("hero").forward):near(mr.vec3(0, 0, -1), 0.1)
end)
