-- Browses a model's clips. The line that is put before this file gives `name`, `model` and `clips`.
-- luacheck: read globals name model clips
---@diagnostic disable: undefined-global
local mr = require "moonrig"

local subject = mr.character(name, { model = model, clips = clips })
local names = subject.clips

---@return integer
local function playing()
  local shown = subject:status().clips
  for index, clip in ipairs(names) do
    if #shown > 0 and clip == shown[#shown].name then
      return index
    end
  end
  return 0
end

function mr.update()
  local step = (mr.input.pressed("down") and 1 or 0) - (mr.input.pressed("up") and 1 or 0)
  if #names > 0 and (step ~= 0 or playing() == 0) then
    subject:play(names[(math.max(playing(), 1) + step - 1) % #names + 1], { duration = playing() == 0 and 0 or 0.2 })
  end
end

if #names > 0 then
  subject:play(names[1])
end
