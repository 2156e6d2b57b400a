-- Performs the takes in assets/takes with the bundled character's gaits. Each character is one take.
local mr = require "moonrig"

-- A row is the seconds that it lasts, a speed in metres a second, the direction to go in, and the way to face if that
-- is not the same. Both angles are in degrees.
local TAKES = {
  walks = {
    { 3, 0, 0 },
    { 3, 1.4, 0 },
    { 2, 1.4, 45 },
    { 2, 1.4, 135 },
    { 2.2, 1.4, -50 },
    { 1.6, 0, 0 },
    { 2, 1.4, 40 },
    { 1.6, 0, 0 },
    { 2.3, 1.4, -145 },
  },
  runs = {
    { 0.7, 0, 0 },
    { 2.5, 4, 0 },
    { 1.5, 4, 45 },
    { 1.6, 4, 135 },
    { 2, 4, -50 },
    { 1.8, 1.4, -50 },
    { 1.8, 4, -50 },
    { 1.8, 0, 0 },
  },
  strafes = { { 0.7, 0, 0 }, { 2.6, 1, 90, 0 }, { 1.3, 0, 0 }, { 2.6, 1.2, 180, 0 }, { 1.5, 0, 0 } },
}

for name, rows in pairs(TAKES) do
  local controller = { damping = 0.26, turn_damping = 0.26, solid = false }
  local performer = mr.character(name, { controller = controller, springs = false })
  performer:layer("body", { gaits = { "idle", "walk", "run", "walk_back", "strafe_left", "strafe_right" } })
  performer:feet("feet", {})
  mr.task(name, function()
    for _, row in ipairs(rows) do
      performer:steer(mr.vec3(0, 0, row[2]):rotated("y", row[3]), row[4])
      mr.wait(row[1])
    end
  end)
end
