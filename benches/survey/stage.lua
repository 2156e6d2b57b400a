-- The survey's scene. The large one has 200 more parameters and states, 300 pieces of ground and 80,000 triangles.
local mr = require "moonrig"

---@param is_large boolean
---@return fun(name: string, options: table?): mr.Character
return function(is_large)
  local params, states, transitions = { speed = 2, go = mr.trigger() }, {}, {}
  states.idle = { clip = "idle", events = { { name = "open", from = 0.1, to = 0.2 } } }
  states.move = { blend = "speed", points = { { at = 1.4, clip = "walk" }, { at = 4, clip = "run" } } }
  transitions[1] = { from = "move", to = "idle", when = "speed < 0.1" }
  if is_large then
    for index = 1, 200 do
      params["p" .. index], states["s" .. index] = 0, { clip = "idle" }
      transitions[index + 1] = { from = "idle", to = "s" .. index, when = "p" .. index .. " > 0" }
    end
    for index = 1, 300 do
      mr.ground.box { size = mr.vec3(1, 0.2, 1), position = mr.vec3(index % 20 * 3 + 5, 0, index // 20 * 3) }
    end
    mr.ground.heightfield {
      size = { 200, 200 },
      cells = 200,
      heights = function(x, z)
        return 0.3 + 0.2 * math.sin(x) * math.cos(z)
      end,
    }
  end
  local count = 0
  return function(name, options)
    count, options = count + 1, options or {}
    options.params, options.position = params, mr.vec3(-2 * count, 0, 0)
    options.velocity = not options.controller and mr.vec3(0, 0, 2) or nil
    local character = mr.character(name, options)
    character:layer("body", { entry = "move", states = states, transitions = transitions })
    return character
  end
end
