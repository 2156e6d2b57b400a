-- Plays each clip as it was authored to travel, with and without `feet`.
local mr = require "moonrig"
local FEET = { "left_foot", "right_foot" }

local function character(name, clip)
  local clips = { it = { file = clip.file, name = clip.name, loop = clip.speed > 0 } }
  local hero = mr.character(name, { model = clip.model, clips = clips, root_motion = true, grounded = true })
  hero:play("it")
  return hero
end

--- Returns the direction in which a clip that walks on the spot goes: against its feet, while they are at their lowest.
local function direction_of(clip)
  local probe, path, lowest = character("probe", clip), {}, math.huge
  while mr.time() < clip.seconds do
    mr.wait()
    table.insert(path, { probe:joint(FEET[1]).position, probe:joint(FEET[2]).position })
    lowest = math.min(lowest, path[#path][1].y, path[#path][2].y)
  end
  local pushed = mr.vec3(0, 0, 0)
  for tick = 2, #path do
    for foot = 1, 2 do
      if math.max(path[tick - 1][foot].y, path[tick][foot].y) < lowest + 0.03 then
        pushed = pushed + path[tick - 1][foot] - path[tick][foot]
      end
    end
  end
  return mr.vec3(pushed.x, 0, pushed.z):normalized()
end

for index, clip in ipairs(require "clips") do
  mr.test(index .. " " .. (clip.name or clip.file:match "[^/]*$"), function()
    local velocity = clip.speed > 0 and direction_of(clip) * clip.speed or mr.vec3(0, 0, 0)
    local plain, planted = character("plain", clip), character("planted", clip)
    plain.velocity, planted.velocity = velocity, velocity
    planted:feet("feet", {})
    local worst, sum, count = 0, 0, 0
    for _ = 1, math.max(6, math.ceil(clip.seconds * 60 * (clip.speed > 0 and 3 or 1))) do
      mr.wait()
      for _, foot in ipairs(FEET) do
        local gap = plain:joint(foot).position:distance(planted:joint(foot).position)
        worst, sum, count = math.max(worst, gap), sum + gap, count + 1
      end
    end
    print(("at worst %.3f m, and %.3f m on average"):format(worst, sum / count))
    mr.expect(worst, "the farthest from the authored foot"):below(0.15)
    mr.expect(sum / count, "the mean distance from it"):below(0.04)
  end)
end
