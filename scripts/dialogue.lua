-- A cutscene: two actors and a camera, each on its own track. Cues keep them in step, so the scene
-- retimes itself when a recording takes a placeholder's place.
local mr = require "moonrig"

-- Give { language = "fr" } to play it in French, which needs espeak-ng.
local lines = mr.sheet("../assets/dialogue.csv", { language = "en" })

local ada = mr.character("ada", { position = mr.vec3(-0.6, 0, 0), yaw = 65 })
local bea = mr.character("bea", { position = mr.vec3(0.6, 0, 0), yaw = -65 })

local function enliven(one, start)
  one:layer("body", { clip = "idle", start = start })
  one:emotion("mood", { damping = 0.15 })
  one:lipsync("mouth", { mode = "visemes" })
  one:gesture("hands", {})
  one:converse("look", {})
  one:blink("blink", {})
  one:glance("glance", {})
  one:nod("nod", {})
end
enliven(ada, 0)
enliven(bea, 2)

local function close_up(one)
  return {
    position = { character = one, joint = "head", offset = mr.vec3(0, 0.1, 0.95) },
    target = { character = one, joint = "head", offset = mr.vec3(0, 0.07, 0) },
  }
end

mr.cutscene("meeting", {
  ada = function(scene)
    scene:at(0.5)
    ada:play("wave", { loop = false })
    lines:say("hello"):wait()
    scene:cue("greeted")
    scene:wait("asked")
    lines:say("peppers"):wait()
    scene:cue("answered")
  end,

  bea = function(scene)
    scene:wait("greeted")
    -- Not recorded yet. Save prove.wav beside the sheet, and it plays.
    lines:say("prove"):wait()
    scene:cue("asked")
    scene:wait("answered")
    lines:say("fine"):wait()
  end,

  camera = function(scene)
    mr.camera.cut { position = mr.vec3(0.8, 1.5, 5), target = mr.vec3(0, 1, 0), fov = 30 }
    mr.camera.move { position = mr.vec3(0.3, 1.45, 2.6), target = mr.vec3(0, 1.25, 0), duration = 3 }
    scene:wait("greeted")
    mr.camera.cut(close_up(bea))
    scene:wait("asked")
    mr.camera.cut(close_up(ada))
    mr.camera.move { fov = 22, duration = 4 }
    scene:wait("answered")
    mr.camera.cut { position = mr.vec3(-0.5, 1.45, 2.8), target = mr.vec3(0, 1.25, 0), fov = 30 }
  end,
})
