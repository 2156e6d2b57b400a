-- The crowd workload as a scene. The benchmark's own script calls this with a count and a kind.
local mr = require "moonrig"

---@param first integer
---@return table
local function two_clips(first)
  local function point(at, lead)
    return { at = at, clip = "clip" .. first + at, start = ("(seed + %g) %% 1"):format(lead) }
  end
  return { blend = "share", sync = false, points = { point(0, 0), point(1, 0.25) } }
end

-- Each state lasts half a second or so, and half of that is a fade.
---@return table
local function machine()
  local transitions = {}
  for from, to in pairs { a = "b", b = "c", c = "a" } do
    transitions[#transitions + 1] = { from = from, to = to, when = "state_time > 0.4 + 0.2 * seed", duration = 0.25 }
  end
  return { entry = "a", states = { a = two_clips(0), b = two_clips(1), c = two_clips(0) }, transitions = transitions }
end

---@param count integer
---@param clips integer
---@param is_busy boolean
return function(count, clips, is_busy)
  for index = 0, count - 1 do
    local seed, first = index * 0.61803398875 % 1, 3 * index % clips
    local one = mr.character("one" .. index, { model = "rig.gltf", params = { seed = seed, share = 0.25 + seed / 2 } })
    one:layer("legs", is_busy and machine() or two_clips(first))
    one:layer("trunk", { clip = "clip" .. first + 2, start = "(seed + 0.5) % 1", mask = "j01", weight = 0.7 })
    if is_busy then
      one:wave("sway", { joint = "j02", axis = "z", amplitude = "5 * share", frequency = 2 })
    end
  end
end
