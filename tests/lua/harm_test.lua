-- Leg twist, knee pops and deviation from the authored pose.
local mr = require "moonrig"
local v = mr.vec3

---Plays a clip under a Lua modifier, and returns the watch.
local function modified(name, clip, apply, options)
  local hero = mr.character(name, options or {})
  hero:layer("body", { clip = clip })
  hero:modifier("edit", { apply = apply })
  return mr.watch(hero)
end

---Bends the left knee by `degrees(time)`.
local function bending(degrees)
  return function(pose)
    pose:rotate("left_lower_leg", "x", degrees(mr.time()))
  end
end

local function ramp(from, seconds, degrees)
  return function(time)
    return degrees * math.max(0, math.min(1, (time - from) / seconds))
  end
end

for _, rate in ipairs { 30, 60, 144, 240 } do
  mr.test("authored motion does no harm at " .. rate, { rate = rate }, function()
    local watches = {}
    for _, clip in ipairs { "run", "attack_1", "get_up" } do
      watches[clip] = modified(clip, clip, function() end)
    end
    mr.wait(0.7)
    mr.find("run"):play("walk", { duration = 0.2, method = "inertial" })
    mr.wait(1)
    for clip, motion in pairs(watches) do
      mr.expect(motion, clip):twists_under(0)
      mr.expect(motion, clip):knees_pop_at_most(0)
      mr.expect(motion, clip):deviates_under(1e-5)
    end
  end)

  for _, scale in ipairs { 0.1, 1, 10 } do
    mr.test("a snap pops once and a smooth bend never, at " .. rate .. " and x" .. scale, { rate = rate }, function()
      local size = { scale = scale }
      local snap = modified("snap", "idle", bending(ramp(0.5, 1e-3, 20)), size)
      local jerk = modified("jerk", "idle", bending(ramp(0.5, 0.06, 60)), size)
      local function swing(time)
        return 20 - 20 * math.cos(4 * math.pi * time)
      end
      local smooth = modified("smooth", "run", bending(swing), size)
      mr.wait(1.5)
      for _, motion in ipairs { snap, jerk } do
        mr.expect(#motion.knee_pops):equals(1)
        mr.expect(motion.knee_pops[1].joint):equals("left_lower_leg")
        mr.expect(motion.knee_pops[1].time):near(0.5, 0.04)
      end
      mr.expect(smooth):knees_pop_at_most(0)
    end)
  end
end

mr.test("a knee that keeps shaking keeps popping", function()
  local function shake(time)
    return 10 + 10 * math.sin(30 * math.pi * time)
  end
  local motion = modified("hero", "idle", bending(shake))
  mr.wait(2)
  mr.expect(#motion.knee_pops):above(15)
end)

mr.test("twist is a foot's turn against the pelvis, and not its tilt or the whole body's turn", function()
  local function turning(joint, axis)
    return modified(joint .. axis, "idle", function(pose)
      pose:rotate(joint, axis, 50)
    end)
  end
  local turned, tilted, whole = turning("left_foot", "y"), turning("left_foot", "x"), turning("hips", "y")
  mr.wait(0.2)
  mr.expect(turned.twist):near(50, 1)
  mr.expect(tilted):twists_under(8)
  mr.expect(whole):twists_under(0.01)
end)

mr.test("deviation is in world metres, and the feet's is apart from the body's", function()
  local function moving(joint)
    return modified(joint, "walk", function(pose)
      pose:translate(joint, "z", 0.2)
    end, { scale = 2, position = v(1e5, 0, 0) })
  end
  local foot, hand = moving("left_foot"), moving("left_hand")
  mr.wait(0.5)
  mr.expect(foot.foot_deviation):near(0.2, 1e-4)
  mr.expect(foot.mean_foot_deviation):near(0.1, 1e-4)
  mr.expect(hand.foot_deviation):near(0)
  mr.expect(hand.deviation):near(0.2, 1e-4)
  mr.expect(hand.mean_deviation):above(0)
  mr.expect(hand.mean_deviation):below(0.1)
end)

mr.test("a failure names the joint and the time", function()
  local motion = modified("hero", "idle", function(pose)
    if math.abs(mr.time() - 0.5) < 1e-3 then
      pose:rotate("left_lower_leg", "x", 40)
      pose:rotate("right_foot", "y", 70)
    end
  end)
  mr.wait(1)
  for _, case in ipairs {
    { "twists_under", { 30 }, "'right_foot' was turned 70.0 degrees from its authored pose at 0.500 s" },
    { "knees_pop_at_most", { 0 }, "expected no knee pops, but found 1; the worst was 'left_lower_leg'" },
    { "feet_deviate_under", { 0.1 }, "within 0.1 m of the authored pose, but 'left_foot' was 0.2" },
    { "feet_deviate_under", { 1, 0.001 }, "m away at 0.500 s" },
    { "deviates_under", { 0.1 }, "but 'left_toes' was 0.3" },
    { "twists_under", { -1 }, "the limit in degrees" },
    { "knees_pop_at_most", { 0.5 }, "the number of pops" },
  } do
    mr.expect(function()
      local expectation = mr.expect(motion)
      expectation[case[1]](expectation, table.unpack(case[2]))
    end):fails(case[3])
  end
end)

mr.test("leaving the ground and coming back is no pop, but a jump in position then is", function()
  local hero = mr.character("hero", { grounded = true, velocity = v(0, 0, 1.4) })
  hero:layer("body", { clip = "walk" })
  local motion = mr.watch(hero)
  for _, is_grounded in ipairs { true, false, true } do
    hero.grounded = is_grounded
    mr.wait(0.5)
  end
  mr.expect(motion):never_pops()
  hero.grounded, hero.position = false, hero.position + v(0, 0.3, 0)
  mr.wait(0.5)
  mr.expect(#motion.pops):equals(1)
end)
