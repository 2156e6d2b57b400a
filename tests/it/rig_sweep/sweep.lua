-- Plays the same things on a rewritten rig and on the plain one, and compares where their joints go.
local mr = require "moonrig"
local v = mr.vec3

local BODY = { "hips", "chest", "head" }
for _, part in ipairs { "upper_arm", "lower_arm", "hand", "lower_leg", "foot", "toes" } do
  table.insert(BODY, "left_" .. part)
  table.insert(BODY, "right_" .. part)
end
local WHOLE = { "Pouch", "Braid3", table.unpack(BODY) }
local BORROWED = { walk = { file = mr.bundled, name = "walk" }, attack = { file = mr.bundled, name = "attack_3" } }

---Each use gives a character, the joints to compare, and the metres by which they may differ.
local function uses(name)
  local function rig(use, options)
    options.model, options.height = name .. ".gltf", 1.7
    return mr.character(name .. " " .. use, options)
  end
  local function lend(use, file)
    local hero = mr.character(name .. " " .. use, { clips = { stride = file }, root_motion = true })
    hero:play "stride"
    return hero
  end

  local walker = rig("retargeted", { clips = BORROWED })
  walker:play "walk"
  walker:spring("braid", { from = "Braid1", to = "Braid3" })
  local attacker = rig("root motion", { clips = BORROWED, root_motion = true })
  attacker:play "attack"
  local reacher = rig("IK", {})
  reacher:ik("hand", { to = "right_hand", target = v(-0.3, 1.2, 0.35) })
  reacher:ik("foot", { to = "left_foot", target = v(0.2, 0.4, 0.3) })
  reacher:look_at("look", { target = v(2, 1, 2) })
  local waver = rig("waves", {})
  waver:wave("bow", { joint = "spine", axis = "x", amplitude = 30 })
  waver:wave("flap", { joint = "right_lower_arm", axis = "y", amplitude = 50 })
  waver:wave("bob", { joint = "hips", channel = "translation", axis = "z", amplitude = 0.2 })
  local all =
    { { walker, WHOLE, 0.002 }, { attacker, WHOLE, 0.002 }, { reacher, WHOLE, 0.002 }, { waver, WHOLE, 0.002 } }

  -- These two rewrites change the rig's own clip: one mirrors it, and the other stretches it.
  if not name:find "mirrored_whole" and not name:find "uneven_scale" then
    local owner = rig("own clip", { root_motion = true })
    owner:play "stride"
    table.insert(all, { owner, WHOLE, 0.01 })
    table.insert(all, { lend("lent", name .. ".gltf"), BODY, 0.01 })
    -- With no skin, a rest pose that is posed leaves only the clip to show how the body stands.
    table.insert(all, { lend("lent with no skin", name .. ".bare.gltf"), BODY, 0.04 })
  end
  return all
end

for _, name in ipairs(require "names") do
  mr.test(name, function()
    local rewritten, plain = uses(name), uses "plain"
    for _ = 1, 4 do
      mr.wait(0.3)
      for index, use in ipairs(rewritten) do
        local hero, joints, tolerance = table.unpack(use)
        local other = plain[index][1]
        mr.expect(hero.position, hero.name):near(other.position, tolerance)
        for _, joint in ipairs(joints) do
          mr.expect(hero:joint(joint).position, hero.name .. " " .. joint):near(other:joint(joint).position, tolerance)
        end
      end
    end
  end)
end
