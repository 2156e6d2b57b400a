local mr = require "moonrig"
local v = mr.vec3

local function local_rotation(hero, joint, parent)
  return hero:joint(parent).rotation:inverse() * hero:joint(joint).rotation
end

local function runner(name, options)
  options.controller = {}
  local hero = mr.character(name, options)
  hero:layer("body", { gaits = { "idle", "walk", "run" } })
  hero:feet("feet", {})
  hero:spring("hair", { from = "hair_1" })
  hero:steer(v(0, 0, 4))
  return hero
end

mr.test("a hit-stop holds the pose exactly, and the motion then goes on as if there had been none", function()
  local stopped, plain = runner("stopped", {}), runner("plain", { position = v(5, 0, 0) })
  mr.wait(0.5)
  local motion, tip = mr.watch(stopped), stopped:joint("hair_5").position
  stopped.time_scale = 0
  mr.wait(0.2)
  mr.expect(stopped:joint("hair_5").position):equals(tip)
  stopped.time_scale = 1
  mr.wait(0.3)
  plain.time_scale = 0
  mr.wait(0.2)
  for _, joint in ipairs { "hair_5", "left_foot" } do
    mr.expect(stopped:joint(joint).position):near(plain:joint(joint).position - v(5, 0, 0), 1e-3)
  end
  mr.expect(motion):never_pops()
end)

mr.test("a time scale is a value, and events keep the scene's time", function()
  local clips = { attack = { loop = false, events = { { name = "hit", at = 0.305 } } } }
  local hero =
    mr.character("hero", { clips = clips, params = { slow = 0.25 }, time_scale = "slow", velocity = v(2, 0, 0) })
  local at
  hero:on("hit", function(event)
    at = event.time
  end)
  hero:play("attack")
  mr.wait(2)
  mr.expect(at):near(1.22)
  mr.expect(hero.position.x):near(1)
  mr.expect(hero.speed):near(2)
end)

mr.test("a trigger waits out a hit-stop, and a platform still carries the character", function()
  local lift = mr.ground.box { position = v(0, 0, 0), size = { 2, 0.2, 2 } }
  local hero = mr.character("hero", { position = v(0, 0.2, 0), controller = {}, params = { go = mr.trigger {} } })
  hero:layer(
    "body",
    { entry = "a", states = { a = "idle", b = "wave" }, transitions = { { from = "a", to = "b", when = "go" } } }
  )
  mr.wait(0.1)
  hero.time_scale = 0
  hero:fire("go")
  for tick = 1, 30 do
    lift.position = v(tick / 30, 0, 0)
    mr.wait()
  end
  mr.expect(hero.position):near(v(1, 0.2, 0), 1e-4)
  mr.expect(hero:state("body")):equals("a")
  hero.time_scale = 1
  mr.wait()
  mr.expect(hero:state("body")):equals("b")
  mr.expect(hero.position):near(v(1, 0.2, 0), 1e-4)
end)

mr.test("a ragdoll falls in its own time, beside others", function()
  local bodies, starts = {}, {}
  for index, scale in ipairs { 1, 0.5, 1 } do
    local hero = mr.character("hero" .. index, { position = v(3 * index, 20, 0), time_scale = scale })
    bodies[index] = hero:ragdoll("body", {})
    starts[index] = bodies[index].center.y
    bodies[index]:limp()
  end
  mr.wait(0.5)
  mr.find("hero3").time_scale = 0
  mr.wait(0.5)
  mr.expect(starts[2] - bodies[2].center.y):near(9.81 / 8, 0.05)
  mr.expect(starts[3] - bodies[3].center.y):near(9.81 / 8, 0.05)
  local fallen = starts[1] - bodies[1].center.y
  mr.find("hero3").time_scale = 1
  mr.wait(0.5)
  mr.expect(starts[3] - bodies[3].center.y):near(fallen, 0.1)
end)

mr.test("speeds multiply through machines and blend spaces", function()
  local hero = mr.character("hero", { params = { rate = 2 } })
  local blend =
    { blend = 0, speed = "rate", points = { { at = 0, clip = "idle", speed = 3 }, { at = 1, clip = "wave" } } }
  hero:layer("body", { speed = 0.5, states = { only = blend } })
  mr.wait(0.4)
  mr.expect(hero:status("body").phase):near(1.2 / hero:clip_length("idle"))
  mr.expect(hero:status("body").state_time):near(0.4)
end)

mr.test("gaits at a higher speed step more often, and their feet stay planted", function()
  local steps = {}
  for index, speed in ipairs { 1, 1.3 } do
    local hero = mr.character("hero" .. index, { controller = {}, position = v(3 * index, 0, 0) })
    hero:layer("body", { gaits = { "idle", "walk", "run" }, speed = speed })
    hero:feet("feet", {})
    hero:steer(v(0, 0, 1.4))
    steps[index] = 0
    hero:on("footstep", function()
      steps[index] = steps[index] + 1
    end)
  end
  mr.wait(1)
  local motion = mr.watch(mr.find("hero2"))
  mr.wait(14)
  mr.expect(steps[2] / steps[1]):near(1.3, 0.08)
  mr.expect(motion):slides_under(0.2)
end)

for _, method in ipairs { "crossfade", "inertial" } do
  mr.test("with a profile the legs end a " .. method .. " first, and its duration is a value", function()
    local hero, goal = mr.character("hero", { params = { slow = 0.5 } }), mr.character("goal", {})
    local fade = { from = "a", to = "b", duration = "2 * slow", method = method, profile = { hips = 0.25, spine = 1 } }
    local crouch = { clip = "jump", range = { 1.04, 1.04 } }
    hero:layer(
      "body",
      { entry = "a", states = { a = { clip = "idle", speed = 0 }, b = crouch }, transitions = { fade } }
    )
    goal:layer("body", crouch)
    local function left(joint, parent)
      return local_rotation(hero, joint, parent):angle(local_rotation(goal, joint, parent))
    end
    local motion = mr.watch(hero)
    mr.wait(0.1)
    hero.params.slow = 0
    mr.expect(left("left_lower_leg", "left_upper_leg")):above(10)
    mr.wait(0.15)
    mr.expect(left("left_lower_leg", "left_upper_leg")):below(0.01)
    mr.expect(left("left_upper_arm", "left_shoulder")):above(10)
    mr.wait(0.75)
    mr.expect(left("left_upper_arm", "left_shoulder")):below(0.01)
    mr.expect(motion):never_pops()
  end)
end

mr.test("a played clip fades out in its own way", function()
  local hero = mr.character("hero", { clips = { hit = { loop = false, range = { 0, 0.2 } } } })
  hero:layer("body", { clip = "idle" })
  mr.wait()
  hero:play("hit", { duration = 0, fade_out = { duration = 1, ease = "linear" } })
  mr.wait(hero:clip_length("hit") + 0.25)
  mr.expect(hero:status().clips[1].weight):near(0.75, 1e-4)
end)

mr.test("an additive clip plays over another played clip as an additive layer would", function()
  local hero, layered = mr.character("hero", {}), mr.character("layered", {})
  layered:layer("body", { clip = "walk" })
  layered:layer("hit", { clip = "hit", loop = false, additive = "first_frame" })
  local walk, hit = hero:play("walk"), hero:play("hit", { additive = true, loop = false })
  for _ = 1, 30 do
    mr.wait()
    mr.expect(hero:joint("head").position):near(layered:joint("head").position)
  end
  mr.expect(hit:wait()):equals("finished")
  mr.expect(walk.playing):equals(true)
  local breath = hero:play("breathe", { additive = "rest" })
  mr.wait()
  hero:stop()
  mr.wait()
  mr.expect({ walk.reason, breath.reason }):equals { "interrupted", "interrupted" }
end)
