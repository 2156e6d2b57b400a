local mr = require "moonrig"
local v = mr.vec3

local function followed(options, camera)
  local hero = mr.character("hero", options or {})
  mr.camera.follow(hero, camera)
  return hero
end

local function eye()
  return assert(mr.camera.view()).position
end

---Waits, and returns the camera's greatest acceleration and its greatest vertical one, in m/s².
local function roughness(seconds, rate)
  local before, last, most, most_up = nil, eye(), 0, 0
  for _ = 1, math.floor(seconds * rate) do
    mr.wait()
    if before then
      local change = (eye() - last * 2 + before) * rate * rate
      most, most_up = math.max(most, change:length()), math.max(most_up, math.abs(change.y))
    end
    before, last = last, eye()
  end
  return most, most_up
end

mr.test("it starts behind its character, at a distance that fits its size", function()
  local hero = followed { yaw = 90, position = v(5, 0, 0) }
  mr.expect(mr.camera.yaw()):near(90)
  local offset = eye() - hero.position
  mr.expect(offset.x):near(-4.1, 0.3)
  mr.expect(offset.z):near(0, 1e-4)
  mr.camera.follow(mr.character("giant", { scale = 10 }))
  mr.wait()
  mr.expect(eye()):near(offset * 10, 1e-3)
  mr.camera.follow(false)
  mr.expect(mr.camera.view()):equals(nil)
end)

mr.test("the mouse turns it once, within its limits", function()
  followed({}, { distance = 4, height = 1, pitch = 0 })
  mr.input.set("look_x", 20)
  mr.input.set("look_x", 70)
  mr.input.set("zoom", 1)
  mr.wait(0.5)
  mr.expect(mr.camera.yaw()):near(-90)
  mr.expect(eye()):near(v(2, 1, 0), 1e-4)
  mr.input.set("look_y", -1e9)
  mr.input.set("zoom", -1e9)
  mr.wait()
  mr.expect(eye().y):near(1 + 16 * math.sin(math.rad(80)), 1e-3)
end)

mr.test("movement is relative to the view, with a dead zone and no faster diagonal", function()
  followed({}, { yaw = 90 })
  local function move(x, y)
    mr.input.set("left_x", x)
    mr.input.set("left_y", y)
    mr.wait()
    return mr.input.move()
  end
  mr.expect(move(0, 1)):near(v(1, 0, 0))
  mr.expect(move(1, 0)):near(v(0, 0, 1))
  mr.expect(move(0.1, -0.1)):near(v(0, 0, 0))
  mr.expect(move(0, -0.575)):near(v(-0.5, 0, 0))
  mr.expect(move(1e9, 1e9):length()):near(1)
  mr.input.hold("w")
  mr.input.hold("a")
  mr.expect(move(0, 0)):near(v(1, 0, -1) * math.sqrt(0.5))
end)

for _, rate in ipairs { 30, 60, 240 } do
  mr.test("the stick and the keys turn it at " .. rate, { rate = rate }, function()
    local hero = followed({}, { turn_speed = 100 })
    mr.input.set("right_x", 1)
    mr.wait(0.5)
    mr.expect(mr.camera.yaw()):near(-50)
    mr.input.set("right_x", 0.1)
    mr.input.hold("left")
    mr.wait(1)
    mr.expect(mr.camera.yaw()):near(50)
    mr.camera.follow(hero, { keys = false })
    mr.wait(1)
    mr.expect(mr.camera.yaw()):near(50)
  end)

  for _, yaw in ipairs { 0, 180 } do
    mr.test("it is smooth on stairs at " .. rate .. ", facing " .. yaw, { rate = rate }, function()
      mr.ground.stairs { steps = 60, rise = 0.18, run = 0.28, width = 4 }
      local start = yaw == 0 and v(0, 0, 0) or v(0, 10.8, 16.7)
      local hero = followed { grounded = true, yaw = yaw, position = start }
      hero.velocity = hero.forward * 2
      mr.wait(3)
      -- The root's own is 160 m/s² at 30 ticks a second, and 10,000 at 240.
      mr.expect((roughness(3, rate))):below(15)
    end)
  end

  mr.test("it softens a jump, and keeps a long fall in the picture at " .. rate, { rate = rate }, function()
    local hero = followed { position = v(0, 200, 0) }
    mr.wait(0.1)
    local start = eye().y
    hero.velocity = v(0, 4, 0)
    mr.wait(0.1)
    mr.expect(eye().y - start):below(0.1)
    for _ = 1, 4 * rate do
      hero.velocity = hero.velocity - v(0, 9.8 / rate, 0)
      mr.wait()
      local view = assert(mr.camera.view())
      local ahead, toward = view.target - view.position, hero:joint("head").position - view.position
      mr.expect(math.deg(math.acos(ahead:normalized():dot(toward:normalized())))):below(view.fov / 2)
    end
  end)

  mr.test("walls pull it in, and it eases back out at " .. rate, { rate = rate }, function()
    local wall = { size = { 20, 6, 0.05 }, position = v(0, 0, -1.5) }
    mr.ground.box(wall)
    local hero = followed()
    mr.input.set("right_x", 1)
    mr.input.set("right_y", 0.3)
    hero.velocity = v(0, 0, -0.2)
    for _ = 1, 6 * rate do
      mr.wait()
      mr.expect(eye().z):above(-1.4)
      mr.expect(eye().y):above(0.1)
      mr.expect(eye():distance(hero:joint("head").position), "the head"):above(0.2)
    end
    mr.input.set("right_x", 0)
    mr.input.set("right_y", 0)
    mr.camera.follow(hero, { yaw = 0, pitch = 10 })
    hero.velocity = v(0, 0, 0)
    mr.wait(1)
    mr.input.set("look_x", 180)
    mr.wait(0.1)
    mr.expect(eye().z - hero.position.z):below(1)
    mr.wait(2)
    mr.expect(eye().z - hero.position.z):above(3.9)
  end)
end

mr.test("a teleport takes it along at once", function()
  local hero = followed()
  mr.wait(0.1)
  local before = eye()
  hero:teleport(v(1, 0, 0))
  mr.wait()
  mr.expect(eye()):near(before + v(1, 0, 0), 1e-4)
end)

mr.test("a shot takes over, and hands back where the player left it", function()
  local hero = followed({}, { yaw = 30 })
  mr.wait(0.1)
  local before = eye()
  mr.camera.move({ position = v(5, 1, 0), target = v(0, 1, 0), duration = 0.5 }):wait()
  mr.input.set("look_x", 45)
  mr.input.hold("w")
  hero.position = v(0, 0, 2)
  mr.wait(3)
  mr.expect(eye()):near(v(5, 1, 0), 1e-4)
  mr.expect(mr.input.move()):near(v(-1, 0, 0), 1e-5)
  local back = mr.camera.release { duration = 1 }
  mr.wait(0.5)
  mr.expect(eye()):near(v(5, 1, 0):lerp(before + v(0, 0, 2), 0.5), 1e-3)
  back:stop()
  mr.wait(0.6)
  mr.expect(eye()):near(before + v(0, 0, 2), 1e-3)
  mr.expect(mr.camera.yaw()):near(30)
end)

mr.test("mistakes in a camera or its text are refused", function()
  local hero = mr.character("hero")
  for _, case in ipairs {
    { mr.camera.follow, {}, "must be a character" },
    { mr.camera.follow, { hero, { distanse = 3 } }, "did you mean 'distance'" },
    { mr.camera.follow, { hero, { distance = 0 } }, "'distance'" },
    { mr.camera.follow, { hero, { pitch = 0 / 0 } }, "'pitch'" },
    { mr.hud, {}, "a string, a list of rows, or false" },
    { mr.hud, { { { "W", true } } }, "item 2 of item 1 of the text must be a string" },
    { mr.hud, { "text", "top_lfet" }, "did you mean 'top_left'" },
    { mr.hud, { string.rep("x", 4001) }, "at most 4000 bytes" },
  } do
    mr.expect(function()
      case[1](table.unpack(case[2]))
    end):fails(case[3])
  end
end)
