local mr = require "moonrig"
local v = mr.vec3

local JOINTS = { { name = "base", position = v(0, 1, 0) }, { name = "tip", parent = "base", position = v(0, 2, 0) } }

mr.test("each shape is as tall as it was asked to be", function()
  for index, shape in ipairs {
    { shape = "box", size = v(2, 1, 1), rotation = v(0, 0, 90) },
    { shape = "sphere", radius = v(0.2, 1, 0.3) },
    { shape = "capsule", from = "base", to = "tip", radius = { 0.75, 0.25 }, joints = { "base", "tip" } },
    { shape = "cylinder", from = v(0, 0, 0), to = v(3, 0, 0), radius = 1 },
    { shape = "cone", from = v(0, 0, 0), to = "tip", radius = 5 },
  } do
    local thing =
      mr.character("thing" .. index, { model = mr.model { joints = JOINTS, shapes = { shape } }, height = 1 })
    mr.expect(thing:joint("tip").position, shape.shape):near(v(0, 1, 0), 1e-5)
  end
end)

mr.test("mistakes are refused", function()
  for words, model in pairs {
    ["must have from 1 to 1024 items"] = { joints = {} },
    ["named 'a' already"] = { joints = { { name = "a" }, { name = "a" } } },
    ["joint 'a' must be listed before"] = { joints = { { name = "a", parent = "a" } } },
    ["unknown shape 'spere'"] = { joints = JOINTS, shapes = { { shape = "spere" } } },
    ["unknown option 'radius'"] = { joints = JOINTS, shapes = { { shape = "box", radius = 1 } } },
    ["along each axis"] = { joints = JOINTS, shapes = { { shape = "box", size = v(1, 0, 1) } } },
    ["list its 'joints'"] = { joints = JOINTS, shapes = { { shape = "box", size = 1, envelope = 1 } } },
  } do
    mr.expect(function()
      mr.model(model)
    end):fails(words)
  end
end)
