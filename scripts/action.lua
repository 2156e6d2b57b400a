-- A third-person fighter: a rifle in both hands, a combo with hit-stop, a vault, a mantle, a stagger and a fall.
local mr = require "moonrig"
local v, down, pressed = mr.vec3, mr.input.down, mr.input.pressed

mr.ground.stairs { position = v(0, 0, -3), yaw = 180, steps = 8, rise = 0.15, run = 0.3 }
mr.ground.box { position = v(0, 0, -6.9), size = { 5, 1.2, 3 } }
for index, height in ipairs { 0.5, 1, 1.5 } do
  mr.ground.box { position = v(3 * index - 6, 0, 4), size = { 2, height, 0.4 } } -- to vault over
  mr.ground.box { position = v(3 * index - 6, 0, 9), size = { 2, height, 2 } } -- to mantle onto
end

-- Clips carry their own weights: `carry` for the rifle's pose, `grip` and `edge` for the hands, and `feet`.
local function once(curves, windows, climbs)
  local events = {}
  for name, span in pairs(windows or {}) do
    events[#events + 1] = { name = name, from = span[1], to = span[2] }
  end
  return { file = mr.bundled, loop = false, curves = curves, events = events, vertical_root_motion = climbs }
end
local function traversal(let_go, rise, over)
  local edge, short = { { 0, 0 }, { 0.18, 1 }, { let_go, 1 }, { let_go + 0.2, 0 } }, { { 0.12, 1 }, { 0.28, 0 } }
  local feet = { { 0, 1 }, { 0.15, 0 }, { over, 0 }, { over + 0.15, 1 } }
  local windows = { reach = { 0, 0.22 }, rise = rise, over = { rise[2], over } }
  return once({ carry = 0, grip = 0, edge = edge, short = short, feet = feet }, windows, true)
end
local clips = {
  mr.bundled,
  rifle_1 = once({ carry = 0 }, { strike = { 0.22, 0.3 }, cancel = { 0.42, 0.8 } }),
  rifle_2 = once({ carry = 0 }, { strike = { 0.3, 0.37 }, cancel = { 0.55, 0.95 } }),
  rifle_3 = once({ carry = 0 }, { strike = { 0.74, 0.83 } }),
  vault = traversal(0.44, { 0.29, 0.52 }, 0.92),
  mantle = traversal(0.74, { 0.33, 0.7 }, 1.25),
  get_up = once { carry = 0, grip = 0 },
  get_up_front = once { carry = 0, grip = 0 },
}
local params = { attack = mr.trigger { buffer = 0.3 }, vault = mr.trigger {}, mantle = mr.trigger {}, upright = 1 }
params.edge, params.along, params.clear, params.wall_yaw, params.open, params.room = v(), v(), v(), 0, 1, 1

local model = mr.state.model or mr.bundled -- any humanoid's file will do
local hero = mr.character(
  "hero",
  { model = model, controller = { radius = 0.37 }, root_motion = true, clips = clips, params = params }
)
local dummy = mr.character("dummy", { position = v(3, 0, 0), yaw = -90, controller = {}, clips = clips })
local p, moves = hero.params, { "rifle_1", "rifle_2", "rifle_3", "vault", "mantle" }
local states = { move = { gaits = { "idle", "walk", "run" } } }
for _, name in ipairs(moves) do
  -- She is slower as she steps in and reaches.
  states[name] = { clip = name, speed = "1 - 0.45 * curve('short') - 0.2 * curve('edge')" }
end
local transitions = {
  { from = "*", to = "move", when = "upright < 0.5" },
  { from = "move", to = "vault", when = "vault", duration = 0.16 },
  { from = "move", to = "mantle", when = "mantle", duration = 0.16 },
  { from = "move", to = "rifle_1", when = "attack and open > 0.9", duration = "0.1 + 0.03 * speed" },
  { from = "rifle_1", to = "rifle_2", when = "attack", during = "cancel", duration = 0.12 },
  { from = "rifle_2", to = "rifle_3", when = "attack", during = "cancel", duration = 0.12 },
  { from = { "rifle_1", "rifle_2", "rifle_3" }, to = "move", when = "open < 0.9", duration = 0.22 },
  { from = moves, to = "move", when = "phase > 0.85", duration = 0.3, profile = { hips = 0.6, spine = 1 } },
}
hero:layer("body", { entry = "move", states = states, transitions = transitions })
local holds = { { at = 0, clip = "rifle_port" }, { at = 1, clip = "rifle_hold" } }
hero:layer("rifle", { blend = "room", points = holds, mask = "spine", space = "model", weight = "curve('carry', 1)" })
dummy:layer("body", states.move)

local shapes = {
  { shape = "box", size = v(0.036, 0.07, 0.55), position = v(0, 0.07, 0.05), color = "#4a4f57" },
  { shape = "box", size = v(0.032, 0.1, 0.04), rotation = v(15, 0, 0), color = "#6b4a2f" },
  { shape = "cylinder", from = v(0, 0.08, 0.3), to = v(0, 0.08, 0.62), radius = 0.011, color = "#2b2e33" },
}
local rifle = mr.character("rifle", { model = mr.model { joints = { { name = "root" } }, shapes = shapes } })
local from_below = mr.look_rotation(v(-0.6, 0.25, 0.75), v(0.5, -1, 0))
rifle:socket("grip", { position = v(-0.018, 0, 0), rotation = mr.look_rotation("z", "-x") })
rifle:socket("foregrip", { position = v(0.012, 0.035, 0.22), rotation = from_below })
rifle:socket("muzzle", { position = v(0, 0.08, 0.62) })
rifle:attach(hero, "right_palm", { socket = "grip" })

hero:feet("feet", { weight = "curve('feet', 1)" })
dummy:feet("feet", {})
local muzzle, ahead = { character = rifle, socket = "muzzle" }, { offset = v(0, 1.3, 20) }
hero:look_at("aim", { socket = muzzle, target = ahead, weight = "(curve('carry', 1) * room) ^ 4" })
for palm, side in pairs { left_palm = "along", right_palm = "-along" } do
  local reach =
    { to = palm, rotation = "vec3(-80 * curve('short'), wall_yaw, 0)", body = true, weight = "curve('edge')" }
  reach.target, reach.pole = "edge + clear * curve('short') + " .. side, "edge + clear + 5 * " .. side
  hero:ik(palm, reach)
end
local bodies = { [hero] = hero:ragdoll("ragdoll", {}), [dummy] = dummy:ragdoll("ragdoll", {}) }
local foregrip = { character = rifle, socket = "foregrip" }
hero:ik("off_hand", { to = "left_palm", target = foregrip, soft = 0.03, weight = "curve('grip', 1) * upright" })
if model == mr.bundled then
  hero:spring("ponytail", { from = "hair_1", radius = 0.04, gravity = 3, damping = 0.8 })
end

local function traverse(ledge)
  local vaults = ledge.landing and ledge.depth < 0.8
  hero:fire(vaults and "vault" or "mantle")
  hero:warp { window = "reach", position = ledge.start, yaw = ledge.yaw }
  hero:warp { window = "rise", position = ledge.start + v(0, ledge.height, 0) }
  hero:warp { window = "over", position = vaults and ledge.landing or ledge.top }
  p.edge, p.wall_yaw = ledge.position + v(0, 0.015, 0) - ledge.normal * 0.015, ledge.yaw
  p.along, p.clear = ledge.normal:cross(v(0, 0.25, 0)), ledge.normal * 0.42 + v(0, 0.1, 0)
end

local BLOWS = { rifle_1 = 25, rifle_2 = 70, rifle_3 = 150 } -- newton seconds
hero:on("strike", function(event)
  if event.edge == "open" and dummy.position:distance(hero.position + hero.forward * 0.8) < 0.7 then
    bodies[dummy]:hit("chest", hero.forward * BLOWS[event.clip])
    mr.task("hit-stop", function()
      hero.time_scale, dummy.time_scale = 0, 0
      mr.wait(0.04 + BLOWS[event.clip] / 2000)
      hero.time_scale, dummy.time_scale = 1, 1
    end)
  end
end)

mr.camera.follow(hero, { distance = 3.6 })
mr.hud "W A S D: move   Shift: run   Q: aim   F: attack   Space: vault or mantle   1, 2, 3: take a hit"

function mr.update(dt)
  local is_up = bodies[hero].state ~= "limp" and #hero:status().clips == 0
  for fighter, body in pairs(bodies) do
    if body.asleep then
      fighter:play(body.facing == "up" and "get_up" or "get_up_front", { duration = 0, fade_out = 0.4, restart = true })
      body:recover()
    end
  end
  p.upright = math.max(0, math.min(1, p.upright + (is_up and 3 or -6) * dt))
  hero:steer(mr.input.move() * (down "shift" and 4 or 1.4) * p.upright, is_up and down "q" and mr.camera.yaw() or nil)
  local wall = hero:find_wall { distance = 0.95 + 0.15 * hero.velocity:length(), min_height = 0.7, spread = 55 }
  local ease = math.min(1, 11 * dt) -- a wall raises the rifle, smoothly
  p.open, p.room = p.open + ((wall and 0 or 1) - p.open) * ease, p.room + (p.open - p.room) * ease

  local state, can_act = hero:state("body"), is_up and bodies[hero].state == "animated" and not hero.airborne
  local ledge = pressed "space"
    and can_act
    and state == "move"
    and hero:find_ledge { min_height = 0.45, max_height = 1.55 }
  if ledge and ledge.normal:dot(hero.forward) < -0.8 then
    traverse(ledge)
  elseif pressed "f" and can_act then
    hero:fire("attack")
  end
  for key, impulse in pairs { ["1"] = 25, ["2"] = 85, ["3"] = 150 } do
    if pressed(key) and is_up and state ~= "vault" and state ~= "mantle" then
      bodies[hero]:hit("chest", hero.forward * -impulse)
    end
  end
end
