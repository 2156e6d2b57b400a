-- The scene of version_1.moonrig. It has each kind of thing that a pack stores.
local mr = require "moonrig"

local FIXTURES = "../lua/fixtures/"

local hero = mr.character("hero", {
  model = FIXTURES .. "rigs/rigify_deform_bones.glb",
  humanoid = { floor = 0 },
  clips = { stride = FIXTURES .. "rigs/stride.glb" },
})
hero:play("stride")
hero:say("../../crates/runtime/src/import/sound/fixtures/tone.ogg")

local face = mr.character("face", { model = FIXTURES .. "emotions_whole_and_in_parts.gltf" })
face:emotion("mood", { happy = 0.5 })
face:say { text = "Café at nine." }

for _, name in ipairs { "node_constraints", "vrm_spring_chain", "vrm_eye_ranges", "expression_named_as_morph" } do
  mr.character(name, { model = FIXTURES .. name .. ".gltf", velocity = mr.vec3(1, 0, 0) })
end
