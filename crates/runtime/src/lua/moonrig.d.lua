---@meta moonrig
-- The whole of moonrig's API, for lua-language-server. `moonrig definitions` prints this file.
-- It is generated from api.lua.in and the tables of options in moonrig's source.

-- # Types
-- These names stand for types in the tables below.

---A number that can change: a constant, an expression over the parameters in a string, or a function.
---@alias mr.Value number|string|(fun(character: mr.Character): number)

---A boolean that can change: a constant, an expression over the parameters in a string, or a function.
---@alias mr.Condition boolean|string|(fun(character: mr.Character): boolean)

---A vector that can change: a constant, an expression over the parameters in a string, or a function.
---@alias mr.Point mr.Vector|string|(fun(character: mr.Character): mr.Vector)

---A rotation that can change: a constant, or a function that returns one. A vector or an expression gives degrees
---about X, then Y, then Z.
---@alias mr.Turn mr.Rotation|mr.Point|(fun(character: mr.Character): mr.Rotation)

---A direction. For a joint it is in the character's space in its rest pose: X to its left, Y up and Z ahead.
---@alias mr.Axis "x"|"y"|"z"|"-x"|"-y"|"-z"|mr.Vector

---Why a playback, a task or an event window ended.
---@alias mr.Reason "finished"|"interrupted"|"reloaded"

---The target of IK or look-at: a point in world space, or a socket or a joint to follow.
---@alias mr.Goal mr.Point|mr.JointGoal

---A joint limit: the most degrees from the rest pose in any direction, or a hinge.
---@alias mr.Limit number|mr.Hinge

---A face shape: a morph target's name, or a table of weights by morph target and of unnamed items.
---@alias mr.Posture string|table<string|integer, number|mr.PostureItem>

---A key or a button: a letter, a digit, "space", "shift", "left", "mouse_left", "pad_south" and so on.
---@alias mr.Key string

---A colour: "#rrggbb", or a name such as "red".
---@alias mr.Color string

-- # Scripts and tasks
-- See [scripts](animation/scripts.md).

---The module, which a script gets with `local mr = require "moonrig"`.
---@class mr
---Your function that runs each tick, with the tick's length in seconds. Each file may define one.
---@field update? fun(dt: number)
---@field state table # Plain data of your own that survives a hot reload.
---@field bundled string # The path of the bundled character's model.
---@field input mr.Input # The functions that read keys, sticks and the pointer.
---@field draw mr.Draw # The functions that draw debug lines and points.
---@field ground mr.Ground # The functions that build the ground and cast rays at it.
---@field camera mr.Camera # The functions that direct the camera.
local mr = {}

---Returns the scene's time.
---@return number # Seconds since the start, which is 0 during the first update.
function mr.time() end

---Runs another script in this scene.
---@param path string # The script's path, relative to this one.
---@return any # What the script returns.
function mr.load(path) end

---Starts a task: a function that can wait.
---@param name string # The name by which a hot reload recognises the task.
---@param body fun() # The function to run.
---@return mr.Handle # A handle that ends with the task.
function mr.task(name, body) end

---Suspends a task or a test, to the nearest tick and for at least one.
---@param seconds? number # The seconds to wait; by default one tick.
function mr.wait(seconds) end

---Suspends a task or a test until a condition is true.
---@param condition fun(): any # The function that is checked each tick.
---@param timeout? number # The most seconds to wait; by default there is no limit.
---@return boolean # Whether the condition came true in time.
function mr.wait_until(condition, timeout) end

---Declares a number with a slider, whose value is saved in a file beside the script.
---@param name string # The slider's label, and its key in that file.
---@param options mr.SliderOptions # Its range and default.
---@return number # The saved value, or else the default.
function mr.tunable(name, options) end

---A playback, a sound, a task or a camera move that has been started.
---@class mr.Handle
---@field id integer # Its number, which a clip's events give as `playback`.
---@field playing boolean # Whether it is still running.
---@field reason? mr.Reason # Why it ended, once it has.
local Handle = {}

---Suspends a task until the handle's activity ends.
---@return mr.Reason # Why it ended.
function Handle:wait() end

---Suspends a task until a line next reaches a word, in any letter case, or a `{cue=NAME}` tag.
---@param word string # The word as it is written, or the cue's name.
---@return boolean # False if the line was cut off first, or is past it.
function Handle:wait_for(word) end

---Interrupts the handle's activity.
function Handle:stop() end

-- # Characters
-- See [models](characters/models.md), [rigs](characters/rigs.md) and [building a model](characters/building.md).

---Declares a character.
---@param name string # A name that no other character in the scene has.
---@param options? mr.CharacterOptions # Its model, clips, parameters and starting state.
---@return mr.Character # The new character.
function mr.character(name, options) end

---Finds a character that any script has declared.
---@param name string # The character's name.
---@return mr.Character # The character with that name.
function mr.find(name) end

---Declares a number parameter that has a slider in the window.
---@param options mr.SliderOptions # Its range and default.
---@return userdata # An entry for a character's `params`.
function mr.slider(options) end

---Declares a trigger: a boolean parameter that `hero:fire` sets and a transition consumes.
---@param options? mr.TriggerOptions # How long it stays set.
---@return userdata # An entry for a character's `params`.
function mr.trigger(options) end

---Builds a skeleton with simple shapes on it.
---@param options mr.ModelOptions # Its joints and shapes.
---@return mr.Model # A model that any number of characters can use.
function mr.model(options) end

---Sets the level of detail, so that distant characters are posed less often.
---@param options? mr.LodOptions # How the rate falls with distance. With none, all are posed every tick again.
function mr.lod(options) end

---A character in the scene. Its methods for animation, modifiers and speech are under those headings.
---@class mr.Character
---@field name string # The name that it was declared with. Read-only.
---@field params table<string, any> # Its parameters by name, to read and write.
---@field position mr.Vector # Its position in world space, in metres.
---@field yaw number # Its heading in degrees, from +Z toward +X.
---@field velocity mr.Vector # Its velocity in world space, in metres a second. With a controller, setting it is a push.
---@field grounded boolean # Whether its height follows the ground. With a controller it is read-only: `not airborne`.
---@field time_scale number # How fast its own time runs against the scene's, from 0 to 100.
---@field forward mr.Vector # The unit vector along which it faces, in world space. Read-only.
---@field clips string[] # The names of the clips that it can play. Read-only.
---@field speed number # Its speed over the ground in the last tick, in metres a second. Read-only.
---@field forward_speed number # The part of `speed` along the way that it faces. Read-only.
---@field side_speed number # The part of `speed` toward its left. Read-only.
---@field vertical_speed number # Its speed upward in metres a second, or 0 with a controller on the ground. Read-only.
---@field turn_rate number # The degrees a second by which its yaw changed in the last tick. Read-only.
---@field airborne boolean # Whether its controller is jumping, falling or sliding down a steep slope. Read-only.
---@field air_time number # The seconds since it left the ground, or 0. Read-only.
---@field landed boolean # Whether it landed in the last tick. Read-only.
---@field landing_speed number # The metres a second at which it came down in its latest landing. Read-only.
local Character = {}

---Sets a trigger parameter.
---@param trigger string # The trigger's name.
function Character:fire(trigger) end

---Holds a parameter at a value, whatever the script writes to it.
---@param param string # The parameter's name.
---@param value any # The value to hold.
function Character:pin(param, value) end

---Lets the script set a pinned parameter again.
---@param param string # The parameter's name.
function Character:unpin(param) end

---Moves the character at once, with no interpolation across the jump.
---@param position mr.Vector # The new position in world space, in metres.
---@param yaw? number # The new heading in degrees; by default it is unchanged.
function Character:teleport(position, yaw) end

---Reads a joint of the current pose.
---@param name string # The joint's name or humanoid role.
---@return mr.Joint # Its transform in world space.
function Character:joint(name) end

---Declares a socket: a named place on a joint. With no options, it reads where a socket is in the current pose.
---@param name string # The socket's name. A joint's name, "left_palm" and "right_palm" can be read too.
---@param options? mr.SocketOptions # Its joint, and its offset along the character's axes in the T-pose.
---@return mr.Joint # When it is read, its transform in world space.
function Character:socket(name, options) end

---Reads a morph target of the current pose.
---@param name string # The morph target's name.
---@return number # Its weight, with what a VRM's expressions add to it.
function Character:morph(name) end

---Stops drawing meshes.
---@param meshes string|string[] # Meshes' names. A joint's name stands for all the meshes below it.
function Character:hide(meshes) end

---Draws hidden meshes again.
---@param meshes string|string[] # Meshes' names. A joint's name stands for all the meshes below it.
function Character:show(meshes) end

---Attaches the character to another's socket or joint, as a prop or a rider.
---@param carrier mr.Character # The character that carries it.
---@param joint string # The carrier's socket, or the name or humanoid role of one of its joints.
---@param options? mr.AttachOptions # Its offset from there, and the socket that it is held by.
function Character:attach(carrier, joint, options) end

---Detaches the character from its carrier.
function Character:detach() end

---Turns a layer or a modifier off, or on again.
---@param name string # The layer's or the modifier's name.
---@param muted? boolean # Whether it is off; by default true.
function Character:mute(name, muted) end

---Turns off the other layers, or the other modifiers.
---@param name? string # The layer or the modifier that stays on. With none, the solo ends.
function Character:solo(name) end

---A joint's or a socket's transform in world space.
---@class mr.Joint
---@field position mr.Vector # The joint's position, in metres.
---@field rotation mr.Rotation # The joint's orientation.

---A model that `mr.model` has built, to give to `mr.character`.
---@class mr.Model

-- # The animation graph
-- See [the animation graph](animation/graph.md).

---Adds a layer on top of those declared before it.
---@param name string # The layer's name.
---@param options string|mr.Layer # Its motion and how that is blended in, or only a clip's name.
function Character:layer(name, options) end

---Plays a clip with no state for it, above all layers or over one.
---@param clip string # The clip's name.
---@param options? mr.PlayOptions # How it plays and fades in.
---@return mr.Handle # A handle that ends with the playback.
function Character:play(clip, options) end

---Fades out the clip that `play` started.
---@param options? mr.StopOptions # The fade, and the layer.
function Character:stop(options) end

---Jumps to a time in a motion, with no events and no root motion.
---@param seconds number # The time to jump to, in seconds.
---@param layer? string # The layer's name; by default the played clip, or else the bottom layer.
function Character:seek(seconds, layer) end

---Takes a state machine to a state by the fewest transitions.
---@param layer string # The layer's name.
---@param state string # The state's name, or its path as in "move/run".
function Character:travel(layer, state) end

---Suspends a task until a layer's transition or `travel` is over.
---@param layer string # The layer's name.
function Character:wait(layer) end

---Starts motion warping, which adjusts a one-shot clip's root motion so that it arrives at a target.
---@param options mr.WarpOptions # The target, and when it is reached.
function Character:warp(options) end

---Calls a function for each of the character's events with a name.
---@param event string # The event's name, or "*" for all events.
---@param handler fun(event: mr.Event) # The function, which is called once the tick's poses are done.
function Character:on(event, handler) end

---Returns a state machine's active state.
---@param layer string # The layer's name.
---@return string # The state's path, as in "move/run".
function Character:state(layer) end

---Returns a layer's weight and progress.
---@param layer? string # The layer's name; by default, what `play` is playing above all layers.
---@return mr.Status # The layer's status.
function Character:status(layer) end

---Checks whether a layer is changing state.
---@param layer string # The layer's name.
---@return boolean # Whether a transition or a `travel` is under way.
function Character:in_transition(layer) end

---Checks one of the clips' event windows.
---@param name string # The window's name.
---@return boolean # Whether it is open.
function Character:in_window(name) end

---Reads a curve, blended over the clips that play.
---@param name string # The curve's name.
---@param default? number # The value of a clip that has no such curve; by default 0.
---@return number # The curve's value.
function Character:curve(name, default) end

---Measures a clip, with the range that it was declared with.
---@param clip string # The clip's name.
---@return number # The seconds that it takes to play once at a speed of 1.
function Character:clip_length(clip) end

---Explains why a transition was or was not taken in the last tick. With no states, it explains motion matching.
---@param layer string # The layer's name.
---@param from? string # The state that the transition leaves.
---@param to? string # The state that it enters.
---@return mr.Why|mr.WhyMatch # The explanation.
function Character:why(layer, from, to) end

---What an event handler is given. Which fields it has depends on the event.
---@class mr.Event
---@field name string # The event's name.
---@field time number # The scene time in seconds at which it happened, within the tick.
---@field layer string # The name of the layer that it came from.
---@field clip string # The name of the clip that it came from.
---@field weight number # That clip's weight in the pose, from 0 to 1.
---@field playback integer # The `id` of the playback's handle.
---@field edge? "open"|"close" # Whether an event window opened or closed.
---@field reason? mr.Reason # Why a window closed or a playback ended.
---@field foot string # The foot that landed, in a `footstep`.
---@field surface string # The name of the ground's surface, in a `footstep`, a `touch_ground` or a `crash`.
---@field state string # The state's path, in a `state_enter` or a `state_exit`.
---@field trigger string # The trigger's name, in a `trigger_expired`.
---@field word string # The word that the character begins to say, in a `word`.
---@field part string # The ragdoll part that struck the ground, in a `crash`.
---@field speed number # Metres a second: into the surface in a `crash` or `touch_ground`, or up in a `leave_ground`.
---@field position mr.Vector # The part's position in world space and metres, in a `crash`.

---What `hero:status` returns.
---@class mr.Status
---@field weight number # The layer's weight.
---@field state_time number # The seconds since the active state was entered.
---@field phase number # The normalised time of the motion, from 0 to 1.
---@field finished boolean # Whether a motion that does not loop has reached its end.
---@field clips { name: string, weight: number, phase: number }[] # The clips that are blended in.

---What `hero:why` returns for motion matching.
---@class mr.WhyMatch
---@field clip string # The take that plays.
---@field time number # The seconds into it.
---@field mirrored boolean # Whether it plays mirrored.
---@field rate number # Its play rate.
---@field age number # The seconds since the latest search.
---@field jumped boolean # Whether that search jumped to its first candidate.
---@field playing? mr.Candidate # The frame that was playing then, unless it could not play on.
---@field candidates mr.Candidate[] # The best frame of each of the five best takes, cheapest first.
---@field unused string[] # The takes that have not played since the script was loaded.
---@field text string # The explanation in words, which is also what `print` shows.

---A frame that motion matching weighed.
---@class mr.Candidate
---@field clip string # The take's name.
---@field time number # The seconds into it.
---@field mirrored boolean # Whether it is the mirror image.
---@field cost number # The whole cost.
---@field costs table<string, number> # The cost in each feature, by its name in `weights`.
---@field text string # The frame and its costs in words.

---What `hero:why` returns for a transition.
---@class mr.Why
---@field fired boolean # Whether the transition was taken.
---@field reason string # One word for what decided it, such as "condition" or "window".
---@field condition string # The transition's expression, or its function's file and line.
---@field values table<string, any> # The values that the condition read, by name.
---@field text string # The explanation as a sentence.
---@field all mr.Why[] # One explanation for each transition between the two states.

-- # Modifiers
-- See [modifiers](procedural/modifiers.md), [secondary motion](procedural/springs.md) and [vertex
-- effects](procedural/effects.md).

---Adds a sine wave to a joint, a chain or a morph target.
---@param name string # The modifier's name.
---@param options mr.WaveOptions # What it moves, how far and how fast.
function Character:wave(name, options) end

---Adds smooth random motion to a joint, a chain or a morph target.
---@param name string # The modifier's name.
---@param options mr.NoiseOptions # What it moves, how far and how fast.
function Character:noise(name, options) end

---Adds a driven key, which maps a joint's bend or a value through a curve.
---@param name string # The modifier's name.
---@param options mr.DrivenOptions # Its input, curve and target.
function Character:driven(name, options) end

---Simulates a chain of spring bones, as for hair or a tail.
---@param name string # The modifier's name.
---@param options mr.SpringOptions # The chain, its physics and its colliders.
function Character:spring(name, options) end

---Makes a joint lag behind its animated position, as flesh does.
---@param name string # The modifier's name.
---@param options mr.JiggleOptions # The joint and its physics.
function Character:jiggle(name, options) end

---Moves the character's vertices on the GPU with a WGSL function.
---@param name string # The modifier's name.
---@param options mr.EffectOptions # The shader and its uniforms.
function Character:effect(name, options) end

---Changes the pose with your own Lua function.
---@param name string # The modifier's name.
---@param options mr.LuaModifierOptions # The function.
function Character:modifier(name, options) end

---The pose that a Lua modifier's `apply` is given. It can be used only during that call.
---@class mr.Pose
local Pose = {}

---Rotates a joint, and its descendants with it.
---@param joint string # The joint's name or humanoid role.
---@param axis mr.Axis # The axis to rotate about.
---@param degrees number # The angle, in degrees.
function Pose:rotate(joint, axis, degrees) end

---Moves a joint, and its descendants with it.
---@param joint string # The joint's name or humanoid role.
---@param way mr.Axis # The axis to move along, or with no distance the whole offset in metres.
---@param metres? number # The distance along the axis, in metres.
function Pose:translate(joint, way, metres) end

---Scales a joint along one axis, or uniformly.
---@param joint string # The joint's name or humanoid role.
---@param axis mr.Axis|number # The axis to scale along, or the factor of a uniform scale.
---@param factor? number # The factor along that axis.
function Pose:scale(joint, axis, factor) end

---Turns a joint, and its descendants with it, so that it has a rotation in world space.
---@param joint string # The joint's name or humanoid role, or a socket that is to have the rotation.
---@param rotation mr.Rotation|mr.Vector # The rotation, as `pose:joint` or for a socket `pose:socket` would return it.
function Pose:set_rotation(joint, rotation) end

---Reads a socket, with the changes made so far.
---@param name string # The socket's name.
---@return mr.Joint # Its transform in world space.
function Pose:socket(name) end

---Reads a morph target's weight.
---@param name string # The morph target's name.
---@return number # Its weight so far.
function Pose:morph(name) end

---Sets a morph target's weight.
---@param name string # The morph target's name.
---@param weight number # The new weight.
function Pose:set_morph(name, weight) end

---Reads a joint, with the changes made so far.
---@param name string # The joint's name or humanoid role.
---@return mr.Joint # Its transform in world space.
function Pose:joint(name) end

-- # IK, look-at and feet
-- See [IK and look-at](procedural/ik.md) and [foot locking](procedural/feet.md).

---Rotates a limb or a chain so that its end reaches a target.
---@param name string # The modifier's name.
---@param options mr.IkOptions # The joints, the target and the limits.
function Character:ik(name, options) end

---Turns the spine, head and eyes toward a target, or aims a socket at it.
---@param name string # The modifier's name.
---@param options mr.LookOptions # The target, the joints and the limits.
function Character:look_at(name, options) end

---Adds foot locking, stride warping and foot IK on uneven ground.
---@param name string # The modifier's name.
---@param options? mr.FeetOptions # How the feet are corrected.
function Character:feet(name, options) end

-- # Ragdolls
-- See [ragdolls](procedural/ragdoll.md).

---Fits a ragdoll to a humanoid, or with no arguments returns the one that it has.
---@param name? string # The modifier's name.
---@param options? mr.RagdollOptions # The body's physics, and corrections to its parts.
---@return mr.Ragdoll # The character's ragdoll.
function Character:ragdoll(name, options) end

---A character's physics body, which `hero:ragdoll` returns.
---@class mr.Ragdoll
---@field state "animated"|"reacting"|"partial"|"limp"|"recovering" # How far physics has taken over.
---@field asleep boolean # Whether the body is limp and has come to rest.
---@field facing "up"|"down" # Which way the front of the hips points.
---@field center mr.Vector # The centre of mass in world space, in metres.
---@field velocity mr.Vector # The velocity of the centre of mass, in metres a second.
---@field parts table<string, mr.RagdollPart> # The body's parts by name.
local Ragdoll = {}

---Strikes one part, for a hit reaction or a fall.
---@param part string # The part's name, such as "chest".
---@param impulse mr.Vector # The impulse in world space, in newton seconds.
function Ragdoll:hit(part, impulse) end

---Hands the whole body, or a part of it, over to physics.
---@param options? mr.LimpOptions # Which part, and how limp.
function Ragdoll:limp(options) end

---Pulls a part toward a point, or toward another character's joint.
---@param part string # The part's name.
---@param holder mr.Vector|mr.Character # A point in world space in metres, or the character that holds it.
---@param joint? string # The name or humanoid role of that character's joint.
function Ragdoll:hold(part, holder, joint) end

---Ends a hold.
---@param part? string # The name of the part that is let go; by default all of them.
function Ragdoll:release(part) end

---Ends all holds, and blends from physics back into the animation.
---@param options? mr.RecoverOptions # How long the blend lasts.
function Ragdoll:recover(options) end

---One capsule of a ragdoll.
---@class mr.RagdollPart
---@field position mr.Vector # The capsule's centre in world space, in metres.
---@field velocity mr.Vector # The velocity of that centre, in metres a second.
---@field radius number # The capsule's radius, in metres.
---@field length number # The capsule's length from tip to tip, in metres.
---@field mass number # The part's mass, in kilograms.

-- # Sound and speech
-- See [sound](dialogue/sound.md) and [speech](dialogue/speech.md).

---Loads a sound or a line of speech.
---@param path string|mr.LineOptions # The audio file's path, or only the options for a placeholder line.
---@param options? mr.LineOptions # The line's words and timing.
---@return mr.Sound # The sound, which is not yet playing.
function mr.sound(path, options) end

---Speaks a line, and cuts off the one that the character was saying.
---@param line string|mr.Sound|mr.SayOptions # An audio file's path, a sound, or only the options.
---@param options? mr.SayOptions # The line's words, timing and volume.
---@return mr.Handle # A handle that ends with the line.
function Character:say(line, options) end

---Returns what the current line asks of the mouth, whatever the face can show.
---@return mr.Mouth # The viseme and the mouth's opening now.
function Character:mouth() end

---A loaded sound, which `mr.sound` returns.
---@class mr.Sound
---@field playing boolean # Whether it is being played or said.
---@field time number # The playback position, in seconds.
---@field duration number # Its length, in seconds.
---@field amplitude number # How far its loudness opens a mouth now, from 0 to 1.
---@field placeholder boolean # Whether it has words but no recording yet.
---@field words mr.Word[] # Its written words, with their times.
local Sound = {}

---Plays the sound, with no speaker.
---@param options? mr.VolumeOptions # Its volume.
---@return mr.Handle # A handle that ends with the sound.
function Sound:play(options) end

---Stops the sound wherever it is playing.
function Sound:stop() end

---One word of a line.
---@class mr.Word
---@field word string # The word as it is written, without its punctuation.
---@field from number # When it starts, in seconds into the line.
---@field to number # When it ends, in seconds into the line.

---Reads a CSV or TSV of lines.
---@param path string # The sheet's path.
---@param options? mr.SheetOptions # Its language.
---@return mr.Sheet # The sheet.
function mr.sheet(path, options) end

---A sheet of lines, which `mr.sheet` returns.
---@class mr.Sheet
---@field ids string[] # The ids of its lines, in order.
local Sheet = {}

---Has a line's speaker say it.
---@param id string|integer # The line's id.
---@param options? mr.VolumeOptions # Its volume.
---@return mr.Handle # A handle that ends with the line.
function Sheet:say(id, options) end

---Loads a line, which any character can say.
---@param id string|integer # The line's id.
---@return mr.Sound # The line, which is not yet playing.
function Sheet:line(id) end

---What `hero:mouth` returns.
---@class mr.Mouth
---@field viseme string # The current viseme's name, which is "sil" in silence.
---@field phoneme? string # The current phoneme's name, if it is known.
---@field open number # How far the mouth is open, from 0 to 1.

-- # Faces
-- See [faces](dialogue/faces.md).

---Moves the mouth to whatever the character says.
---@param name string # The modifier's name.
---@param options? mr.LipsyncOptions # The mode, and the shapes that it uses.
function Character:lipsync(name, options) end

---Shows emotions on the face.
---@param name string # The modifier's name.
---@param options mr.EmotionOptions # The strength of each emotion.
function Character:emotion(name, options) end

---Blinks at irregular intervals.
---@param name string # The modifier's name.
---@param options? mr.BlinkOptions # How often and how fast.
function Character:blink(name, options) end

---Adds saccades: small darts of the eyes.
---@param name string # The modifier's name.
---@param options? mr.GlanceOptions # How far and how often.
function Character:glance(name, options) end

---Moves the head and brows with the stresses of speech.
---@param name string # The modifier's name.
---@param options? mr.NodOptions # How far they move.
function Character:nod(name, options) end

---Looks at whoever speaks and nods in their pauses, and glances away while speaking.
---@param name string # The modifier's name.
---@param options? mr.ConverseOptions # How far it nods and glances.
function Character:converse(name, options) end

---Makes beat gestures with the hands while speaking.
---@param name string # The modifier's name.
---@param options? mr.GestureOptions # Which hands, and how far they move.
function Character:gesture(name, options) end

-- # Cutscenes and the camera
-- See [cutscenes](animation/cutscenes.md).

---Starts a cutscene, which runs a task for each of its tracks.
---@param name string # The cutscene's name.
---@param tracks table<string, fun(scene: mr.Cutscene)> # Each track's function, by name.
---@return mr.Handle # A handle that ends with the last track.
function mr.cutscene(name, tracks) end

---What a cutscene's track is given, to time itself by.
---@class mr.Cutscene
local Cutscene = {}

---Suspends the track until a time in the cutscene.
---@param seconds number # The seconds since the cutscene began.
function Cutscene:at(seconds) end

---Gives a cue, so that the tracks that wait for it continue.
---@param name string # The cue's name.
function Cutscene:cue(name) end

---Suspends the track until any track has given a cue.
---@param name string # The cue's name.
function Cutscene:wait(name) end

---The script's camera, which is `mr.camera`.
---@class mr.Camera
local Camera = {}

---Cuts to a shot.
---@param shot mr.Shot # Where the camera is, and what it looks at.
---@return mr.Handle # A handle for the shot.
function Camera.cut(shot) end

---Moves smoothly to a shot.
---@param shot mr.MovingShot # The shot, and how long the move takes.
---@return mr.Handle # A handle that ends on arrival.
function Camera.move(shot) end

---Ends the shot, and gives the view back to the play camera, or to the viewer if there is none.
---@param options? mr.ReleaseOptions # How it moves back to the play camera; by default it cuts.
---@return mr.Handle # A handle that ends on arrival.
function Camera.release(options) end

---Gives the scene a play camera, which follows a character and which the player turns.
---@param character mr.Character|false # The character to follow, or false to remove the play camera.
---@param options? mr.FollowOptions # Where it stands, and how it turns.
function Camera.follow(character, options) end

---Reads the way that the script's camera looks over the ground.
---@return number # Degrees from +Z toward +X, as a character's yaw is, or 0 if the script has no camera.
function Camera.yaw() end

---Reads where the script's camera is.
---@return { position: mr.Vector, target: mr.Vector, fov: number }? # Its view, or nil if the script has no camera.
function Camera.view() end

-- # Controller
-- See [the controller](animation/controller.md).

---Sets the velocity and the facing that the character's controller follows, until the next call.
---@param velocity mr.Vector # The velocity wanted over the ground, in world space and metres a second. Y is not used.
---@param yaw? number # The heading to face, in degrees; by default it faces the way that it is steered.
function Character:steer(velocity, yaw) end

---Makes the character's controller jump. In the air, the jump waits 0.1 s for a landing.
---@param height? number # The jump's height in metres; by default it is the controller's `jump_height`.
---@return boolean # Whether it can jump at once.
function Character:jump(height) end

---Predicts where the character will be, if it is steered as it is now.
---@param seconds number # How far ahead to look.
---@return mr.PathPoint # Its place on that path.
function Character:predict(seconds) end

---Looks for a steep face in front of the character's controller.
---@param options? mr.WallSearch # Where to look.
---@return mr.Wall? # The nearest wall, or nil if there is none.
function Character:find_wall(options) end

---Looks for the top edge of the nearest wall, which the character's capsule has room to get over.
---@param options? mr.WallSearch # Where to look, and the heights that the edge may have.
---@return mr.Ledge? # The ledge, or nil if there is none.
function Character:find_ledge(options) end

---What `hero:find_wall` returns.
---@class mr.Wall
---@field position mr.Vector # The point that was found, in world space and metres. On a ledge it is on the edge.
---@field normal mr.Vector # The level unit vector that points out of the wall.
---@field yaw number # The heading in degrees that faces the wall.
---@field distance number # The metres from the character's axis to it.
---@field surface string # The name of its surface.

---What `hero:find_ledge` returns. Its places are in world space and metres.
---@class mr.Ledge: mr.Wall
---@field height number # The metres from the character's feet up to the edge.
---@field depth number # The metres from the edge to where the top ends, up to twice the capsule's height.
---@field start mr.Vector # The character's position when it stands against the wall.
---@field top mr.Vector # Its position when it stands on top.
---@field landing? mr.Vector # Its position once it has dropped off the far side, if there is ground and room for that.

---A point of a character's predicted path.
---@class mr.PathPoint
---@field position mr.Vector # The position in world space and metres, at the character's present height.
---@field velocity mr.Vector # The velocity over the ground, in world space and metres a second.
---@field yaw number # The heading in degrees.

-- # Ground
-- See [ground](procedural/ground.md).

---The scene's ground, which is `mr.ground`. It starts as an endless floor at y = 0.
---@class mr.Ground
local Ground = {}

---Names the endless floor's surface, or removes the floor.
---@param surface string|false # The name that footstep events and rays report, or `false` for no floor.
function Ground.floor(surface) end

---Adds a box.
---@param options mr.BoxOptions # Its size and position.
---@return mr.GroundPiece # The piece, which can be moved.
function Ground.box(options) end

---Adds a rectangle, which may slope.
---@param options mr.PlaneOptions # Its size, slope and position.
---@return mr.GroundPiece # The piece, which can be moved.
function Ground.plane(options) end

---Adds a ramp that rises toward +Z.
---@param options mr.RampOptions # Its size, slope and position.
---@return mr.GroundPiece # The piece, which can be moved.
function Ground.ramp(options) end

---Adds stairs that rise toward +Z.
---@param options mr.StairsOptions # Their steps and position.
---@return mr.GroundPiece # The piece, which can be moved.
function Ground.stairs(options) end

---Adds terrain from a grid of heights.
---@param options mr.HeightfieldOptions # Its size, heights and position.
---@return mr.GroundPiece # The piece, which can be moved.
function Ground.heightfield(options) end

---Adds a triangle mesh.
---@param options mr.MeshOptions # Its triangles and position.
---@return mr.GroundPiece # The piece, which can be moved.
function Ground.mesh(options) end

---Finds the highest ground at a point.
---@param x number # The point's X in world space, in metres.
---@param z number # The point's Z in world space, in metres.
---@return number # The ground's height, in metres.
function Ground.height(x, z) end

---Casts a ray at the ground.
---@param origin mr.Vector # Where the ray starts in world space, in metres.
---@param direction mr.Axis # Its direction in world space.
---@param length? number # Its length in metres; by default it is endless.
---@return mr.Hit? # The first hit, or nil if there is none.
function Ground.ray(origin, direction, length) end

---A piece of the ground. Setting a field moves it, with the characters that stand on it.
---@class mr.GroundPiece
---@field position mr.Vector # Its position in world space, in metres.
---@field yaw number # Its rotation about the up axis in degrees, from +Z toward +X.

---Where a ray met the ground.
---@class mr.Hit
---@field point mr.Vector # The point that was hit, in world space and metres.
---@field normal mr.Vector # The surface's unit normal there.
---@field distance number # The distance from the ray's origin, in metres.
---@field surface string # The name of the surface.

-- # Input
-- See [scripts](animation/scripts.md).

---The keyboard, the mouse and the gamepad, which are `mr.input`.
---@class mr.Input
local Input = {}

---Checks whether a key is held.
---@param key mr.Key # The key or button.
---@return boolean # True while it is down.
function Input.down(key) end

---Checks whether a key was just pressed.
---@param key mr.Key # The key or button.
---@return boolean # True in the tick in which it went down.
function Input.pressed(key) end

---Checks whether a key was just released.
---@param key mr.Key # The key or button.
---@return boolean # True in the tick in which it came up.
function Input.released(key) end

---Reads a pair of keys as an axis.
---@param minus mr.Key # The key that gives -1.
---@param plus mr.Key # The key that gives 1.
---@return integer # The sum for the keys that are held: -1, 0 or 1.
function Input.axis(minus, plus) end

---Reads the left stick and WASD as a direction over the ground, relative to the script's camera.
---@return mr.Vector # A level vector in world space, with a length from 0 to 1.
function Input.move() end

---Reads a stick, a gamepad's trigger or the pointer.
---@param axis string # The axis's name, such as "left_x".
---@return number # The axis's position.
function Input.value(axis) end

---Simulates an axis, from the next tick on.
---@param axis string # The axis's name, such as "left_x".
---@param value number # The position to hold it at.
function Input.set(axis, value) end

---Simulates holding a key down, from the next tick on.
---@param key mr.Key # The key or button.
function Input.hold(key) end

---Simulates releasing a key, in the next tick.
---@param key mr.Key # The key or button.
function Input.release(key) end

---Simulates a tap of a key, in the next tick.
---@param key mr.Key # The key or button.
function Input.press(key) end

-- # Vectors and debug drawing
-- See [scripts](animation/scripts.md).

---Makes a vector from all three of its components. With no arguments it is zero.
---@param x? number # The X component.
---@param y? number # The Y component.
---@param z? number # The Z component.
---@return mr.Vector # The new vector.
function mr.vec3(x, y, z) end

---An immutable vector, which `mr.vec3` returns. It has the operators `+`, `-`, `*`, `/` and `==`.
---@class mr.Vector
---@operator add(mr.Vector): mr.Vector
---@operator sub(mr.Vector): mr.Vector
---@operator mul(mr.Vector|number): mr.Vector
---@operator div(mr.Vector|number): mr.Vector
---@operator unm: mr.Vector
---@field x number # The X component, which points to the left of a character that faces +Z.
---@field y number # The Y component, which points up.
---@field z number # The Z component, which points ahead of a character whose yaw is 0.
local Vector = {}

---Measures the vector.
---@return number # Its length.
function Vector:length() end

---Scales the vector to a length of 1.
---@return mr.Vector # The unit vector, or zero for a zero vector.
function Vector:normalized() end

---Measures the distance between two points.
---@param other mr.Vector # The other point.
---@return number # The distance.
function Vector:distance(other) end

---Computes the dot product.
---@param other mr.Vector # The other vector.
---@return number # The product.
function Vector:dot(other) end

---Computes the cross product.
---@param other mr.Vector # The vector on the right.
---@return mr.Vector # The product.
function Vector:cross(other) end

---Interpolates linearly toward another vector.
---@param other mr.Vector # The other vector.
---@param share number # The fraction of the way: 0 gives this vector, and 1 the other.
---@return mr.Vector # The interpolated vector.
function Vector:lerp(other, share) end

---Rotates the vector about an axis.
---@param axis mr.Axis # The axis, in the vector's own space.
---@param degrees number # The angle, in degrees.
---@return mr.Vector # The rotated vector.
function Vector:rotated(axis, degrees) end

---Makes a rotation: about an axis, from a vector of degrees about X, then Y, then Z, or from a quaternion's four
---parts. With no arguments it is the identity.
---@param axis? mr.Axis|number # The axis, the vector of angles, or the quaternion's X.
---@param degrees? number # The angle about the axis in degrees, or the quaternion's Y.
---@param z? number # The quaternion's Z.
---@param w? number # The quaternion's scalar part.
---@return mr.Rotation # The new rotation.
function mr.rotation(axis, degrees, z, w) end

---Makes the rotation that points Z along one direction, with Y as near as it can be to another.
---@param forward mr.Axis # The direction for Z.
---@param up? mr.Axis # The direction for Y; by default up.
---@return mr.Rotation # The new rotation.
function mr.look_rotation(forward, up) end

---Makes the smallest rotation that takes one direction to another.
---@param from mr.Axis # The first direction.
---@param to mr.Axis # The second direction.
---@return mr.Rotation # The new rotation.
function mr.rotation_between(from, to) end

---A unit quaternion. Multiply it by a rotation or a vector with `*`.
---@class mr.Rotation
---@operator mul(mr.Vector): mr.Vector
---@operator mul(mr.Rotation): mr.Rotation
---@field x number # The X component of the quaternion's vector part.
---@field y number # The Y component of the quaternion's vector part.
---@field z number # The Z component of the quaternion's vector part.
---@field w number # The quaternion's scalar part.
local Rotation = {}

---Inverts the rotation.
---@return mr.Rotation # The opposite rotation.
function Rotation:inverse() end

---Turns part of the way to another rotation, by the shortest arc.
---@param other mr.Rotation # The other rotation.
---@param share number # How much of the way, from 0 to 1.
---@return mr.Rotation # The rotation in between.
function Rotation:slerp(other, share) end

---Converts the rotation to angles.
---@return mr.Vector # Degrees about X, then Y, then Z.
function Rotation:angles() end

---Measures the angle between two rotations.
---@param other? mr.Rotation # The other rotation; by default the identity.
---@return number # The angle in degrees, from 0 to 180.
function Rotation:angle(other) end

---Shows text in a corner of the window's picture, until the next call for that corner.
---@param text string|number|table|false # The text, or a list of rows whose cells line up in columns. False clears it.
---@param corner? "top_left"|"top_right"|"bottom_left"|"bottom_right" # Where it shows; by default top left.
function mr.hud(text, corner) end

---Debug drawing, which is `mr.draw`. What is drawn lasts for one tick.
---@class mr.Draw
local Draw = {}

---Draws a line.
---@param from mr.Vector # Its start in world space, in metres.
---@param to mr.Vector # Its end in world space, in metres.
---@param color? mr.Color # Its colour; by default yellow.
function Draw.line(from, to, color) end

---Draws a point.
---@param at mr.Vector # Its position in world space, in metres.
---@param color? mr.Color # Its colour; by default yellow.
function Draw.point(at, color) end

-- # Tests
-- See [testing](iterating/testing.md).

---Declares a test, which runs as a task in a new scene.
---@param name string # The test's name.
---@param options mr.TestOptions|fun() # Its options, or its function if it has none.
---@param body? fun() # Its function, after options.
function mr.test(name, options, body) end

---Starts a check on a value.
---@param value any # What is checked: any value, a character, or a watch.
---@param label? string # Words that go in front of a failure's message.
---@return mr.Expect # The check, on which to call one method.
function mr.expect(value, label) end

---Measures a character's motion from now on, in a test.
---@param character mr.Character # The character to measure.
---@param options? mr.WatchOptions # Joint limits to measure against.
---@return mr.Watch # The measurements, which grow as the test waits.
function mr.watch(character, options) end

---The measurements of a motion, which `mr.watch` returns.
---@class mr.Watch
---@field slide number # The total distance that planted feet have slid, in metres.
---@field sink number # The deepest penetration of the ground, in metres.
---@field pops { joint: string, time: number, size: number }[] # The pose's jumps, in seconds and metres.
---@field twist number # The most that modifiers have turned a foot against the pelvis, in degrees.
---@field knee_pops { joint: string, time: number, size: number }[] # Knees' snaps, in seconds and degrees a second.
---@field foot_deviation number # The furthest that a foot has been from its authored position, in metres.
---@field mean_foot_deviation number # The feet's mean distance from their authored positions, in metres.
---@field deviation number # The furthest that any joint has been from its authored position, in metres.
---@field mean_deviation number # The joints' mean distance from their authored positions, in metres.

---A check, which `mr.expect` returns. Each method fails the test unless what it checks is true.
---@class mr.Expect
local Expect = {}

---Checks that the value equals another. Tables are compared by content.
---@param other any # The expected value.
function Expect:equals(other) end

---Checks that the value does not equal another.
---@param other any # The value that it must not be.
function Expect:differs(other) end

---Checks that a number or a vector is close to another.
---@param other number|mr.Vector # The expected value.
---@param tolerance? number # The largest distance that passes; by default 1e-6.
function Expect:near(other, tolerance) end

---Checks that a number is greater than a limit.
---@param limit number # The limit, which itself fails.
function Expect:above(limit) end

---Checks that a number is less than a limit.
---@param limit number # The limit, which itself fails.
function Expect:below(limit) end

---Checks that a string contains some text, or a table an item.
---@param part any # The text or the item.
function Expect:contains(part) end

---Checks that a function raises an error.
---@param words? string # Text that the error's message must contain.
function Expect:fails(words) end

---Waits for a character to enter a state, and checks that it does so in time.
---@param layer string # The layer's name.
---@param state string # The state's name or path.
---@param seconds number # The most seconds to wait.
function Expect:reaches(layer, state, seconds) end

---Checks a watch for foot sliding.
---@param metres number # The most that planted feet may have slid in total, in metres.
function Expect:slides_under(metres) end

---Checks a watch for ground penetration.
---@param metres number # The greatest depth allowed, in metres.
function Expect:sinks_under(metres) end

---Checks that a watch saw no pops: sudden jumps in the pose.
---@param options? mr.PopOptions # The pops that are allowed.
function Expect:never_pops(options) end

---Checks a watch for legs that modifiers have twisted.
---@param degrees number # The most that a foot may have been turned from its authored pose, in degrees.
function Expect:twists_under(degrees) end

---Checks a watch for knee pops: snaps of a knee that the authored motion does not have.
---@param count integer # The number of pops allowed.
function Expect:knees_pop_at_most(count) end

---Checks that a watch's feet kept near their authored positions.
---@param metres number # The greatest distance allowed, in metres.
---@param mean? number # The greatest mean distance allowed, in metres; by default any.
function Expect:feet_deviate_under(metres, mean) end

---Checks that all of a watch's joints kept near their authored positions.
---@param metres number # The greatest distance allowed, in metres.
---@param mean? number # The greatest mean distance allowed, in metres; by default any.
function Expect:deviates_under(metres, mean) end

---Checks that a character is on the ground, upright and in one piece.
function Expect:stands() end

---Checks that no joint went past a watch's `limits`.
---@param degrees? number # The degrees by which a joint may exceed its limit; by default 0.1.
function Expect:stays_within_limits(degrees) end

---Checks that a watch saw a layer go through exactly these states.
---@param layer string # The layer's name.
---@param states string[] # The states' names or paths, in order.
function Expect:states(layer, states) end

---Checks that a watch saw these events in exactly this order.
---@param names string[] # The events' names, in order.
---@param options? mr.EventsOptions # Which other events count.
function Expect:events(names, options) end

---Checks that a watch's joints followed a golden trace.
---@param file string # The trace's path, which ends in ".golden".
---@param options? mr.GoldenOptions # The joints and the tolerance.
function Expect:matches(file, options) end

-- # Tables of options

---The options of `mr.slider` and `mr.tunable`.
---@class mr.SliderOptions
---The starting value, between `min` and `max`. Default: `0`, or the nearer end of the range.
---@field default? number
---The value at the slider's low end. Default: `0`.
---@field min? number
---The value at the slider's high end.
---@field max number

---The options of `mr.character`.
---@class mr.CharacterOptions
---The path of a model file, or a model from `mr.model`. Default: the bundled character.
---@field model? string|mr.Model
---Clips to add, rename or give options to. An item with no key adds every clip of a file or a folder. Default: the
---model's own clips.
---@field clips? string|table<string|integer, string|mr.ClipEntry|mr.ClipFile>
---The parameters that expressions can read, each with its starting value, `mr.slider` or `mr.trigger`. Default: none.
---@field params? table<string, any>
---The starting position, in world space. Unit: m. Default: `mr.vec3(0, 0, 0)`.
---@field position? mr.Vector
---The starting heading, measured from +Z toward +X. Unit: degrees. Default: `0`.
---@field yaw? number
---The starting velocity, in world space. Unit: m/s. Default: `mr.vec3(0, 0, 0)`.
---@field velocity? mr.Vector
---A uniform scale for the model. From 0.000001 to 1000000. Default: `1`.
---@field scale? number
---Scales the model to this height, in place of `scale`. From 0.000001 to 1000000. Unit: m. Default: the model's own.
---@field height? number
---Whether clips' root motion moves the character. A string names the joint that carries it. Default: `false`.
---@field root_motion? boolean|string
---Corrections to what was detected about the rig. Default: none.
---@field humanoid? mr.Corrections
---Meshes that are not drawn. A joint's name stands for all the meshes below it. Default: none.
---@field hide? string|string[]
---How the bones that share a vertex are blended. Default: linear, unless the file asks for another.
---@field skinning? "rigid"|"linear"|"dual_quaternion"
---Whether a VRM's own spring bones are simulated. Default: `true`.
---@field springs? boolean
---Whether the character's height follows the ground. Default: `false`.
---@field grounded? boolean
---How fast the character's own time runs against the scene's. 0 stops it, as for a hit-stop. From 0 to 100. Default:
---`1`.
---@field time_scale? mr.Value
---Gives the character a capsule, gravity and steering. With `{}`, every option fits its size. Default: none.
---@field controller? mr.ControllerOptions

---An item of a character's `clips` that has a key, which becomes the clip's name.
---@class mr.ClipEntry: mr.ClipFit, mr.ClipOptions
---The path of the model file that the clip comes from. Default: the character's model.
---@field file? string
---The clip's name in its file. Default: the entry's key, or the file's only clip.
---@field name? string
---The tracks of a clip that is keyed in Lua. Default: none.
---@field tracks? mr.Track[]
---The duration of a clip that is keyed in Lua. Unit: s. Default: the time of the last key.
---@field length? number

---How a clip from another file is fitted to the character's model.
---@class mr.ClipFit
---Corrections to what was detected about that file's rig. Default: none.
---@field humanoid? mr.Corrections
---Whether the clip is retargeted by humanoid role, or bound to joints by name. Default: chosen by comparing the rigs.
---@field retarget? boolean
---Turns the clip about the up axis, for a capture that faces the wrong way. From -360 to 360. Unit: degrees. Default:
---`0`.
---@field yaw? number

---Corrections to a rig, given as `humanoid`. Any other key is a humanoid role, set to a joint's name, or to `false` for
---no joint.
---@class mr.Corrections
---The axis that points up in the file. Default: detected.
---@field up? "y"|"z"|"x"|"-y"|"-z"|"-x"
---The axis along which the body faces in the file. Default: detected.
---@field facing? "y"|"z"|"x"|"-y"|"-z"|"-x"
---The floor's position along the up axis. Unit: model units. Default: detected.
---@field floor? number
---Whether a body that is stored away from the origin is moved to it. Default: detected.
---@field center? boolean
---Where the rest pose comes from: the file's node transforms, its bind pose or its clips. Default: detected.
---@field rest? "nodes"|"bind"|"clips"
---New parents for joints, by name. `false` keeps the file's parent for one joint, or the whole hierarchy. Default:
---detected.
---@field parents? table<string, string|false>|false

---One track of a clip that is keyed in Lua.
---@class mr.Track: mr.Target
---The keys in order of time, each `{ seconds, offset from the rest pose }` with an optional `ease`. Unit: s, and the
---target's unit.
---@field keys table[]
---The shape of the curve that leads to each key that has no `ease` of its own. Default: `"smooth"`.
---@field ease? "smooth"|"linear"|"in"|"out"|"step"

---An item of a character's `clips` that has no key. It adds every clip of a file or a folder.
---@class mr.ClipFile: mr.ClipFit, mr.ClipOptions
---The path of a model file, or of a folder of them.
---@field file string

---The options of a character's `controller`.
---@class mr.ControllerOptions
---The height of the capsule's top above the ground. From 0.0001 to 100000. Unit: m. Default: the model's.
---@field height? number
---The capsule's radius. From 0.00001 to 100000. Unit: m. Default: 0.17 of the height, or up to 0.35 for a long body.
---@field radius? number
---The highest step that the character walks up or down. From 0 to 100000. Unit: m. Default: 0.2 of the height, or up to
---0.3 for a long body.
---@field step_height? number
---The steepest slope that the character can stand on. It slides down a steeper one. From 1 to 70. Unit: degrees.
---Default: `45`.
---@field max_slope? mr.Value
---The acceleration of a fall. From 0 to 1000000. Unit: m/s². Default: `9.81`.
---@field gravity? mr.Value
---How high `jump` takes the character. From 0 to 1000000. Unit: m. Default: half the height.
---@field jump_height? mr.Value
---The half-life with which the velocity follows `steer`. From 0 to 1000. Unit: s. Default: 0.2 for a human, and less
---for a smaller body.
---@field damping? mr.Value
---The half-life with which the yaw follows `steer`. From 0 to 1000. Unit: s. Default: 0.2 for a human, and less for a
---smaller body.
---@field turn_damping? mr.Value
---Whether `steer` moves and turns the character. Default: true, except while a one-shot's root motion moves it.
---@field steering? mr.Condition
---Whether the character blocks others that have a controller, and is blocked by them. Default: `true`.
---@field solid? mr.Condition

---The options of `mr.trigger`.
---@class mr.TriggerOptions
---How long the trigger stays set while no transition uses it. At 0 it lasts for one tick. At least 0. Unit: s. Default:
---`0`.
---@field buffer? number

---The options of `mr.model`. Every position is in model space in the rest pose, and not relative to a parent.
---@class mr.ModelOptions
---The skeleton's joints, each listed after its parent.
---@field joints mr.JointOptions[]
---The shapes that are drawn. Default: none.
---@field shapes? mr.ShapeOptions[]

---An item of a built model's `joints`.
---@class mr.JointOptions
---The joint's name. A joint that is named after a humanoid role gets that role.
---@field name string
---The name of the parent joint. Default: none.
---@field parent? string
---The joint's position in model space. Unit: m. Default: its parent's.
---@field position? mr.Vector

---An item of a built model's `shapes`.
---@class mr.ShapeOptions: mr.AnyShape
---The size of a box: one number, or one for each axis. Unit: m. Default: required for a box.
---@field size? number|mr.Vector
---The middle of a box, a sphere or a picture: a point, or a joint's name. Unit: m. Default: the shape's joint.
---@field position? mr.Vector|string
---The rotation of a box, a sphere or a picture about X, then Y, then Z. Unit: degrees. Default: none.
---@field rotation? mr.Vector
---The radius. A sphere can have one for each axis, and a capsule or a cylinder one for each end. Unit: m. Default:
---required for a round shape.
---@field radius? number|number[]|mr.Vector
---One end of a capsule or a cylinder, or the base of a cone: a point, or a joint's name. Unit: m. Default: required for
---those shapes.
---@field from? mr.Vector|string
---The other end of a capsule or a cylinder, or the tip of a cone: a point, or a joint's name. Unit: m. Default:
---required for those shapes.
---@field to? mr.Vector|string
---The path of a picture's image file. Default: required for a picture.
---@field file? string
---The width of a picture. Its height follows from the image. From 0.00001 to 100000. Unit: m. Default: required for a
---picture.
---@field width? number

---The options that every shape of a built model takes.
---@class mr.AnyShape
---The kind of shape. A picture is a flat, unlit card that faces +Z.
---@field shape "box"|"sphere"|"capsule"|"cylinder"|"cone"|"picture"
---The name by which `hide`, `show` and `pictures` refer to the shape. Default: none.
---@field name? string
---The shape's colour. Default: the default material's, or white for a picture.
---@field color? mr.Color
---The joint with which the shape moves rigidly. Default: the joint that `from` names, or else the first.
---@field joint? string
---The joints to which the shape is skinned, in place of `joint`. Default: none.
---@field joints? string[]
---How much farther than the nearest bone another may be, and still move a vertex. More gives a softer bend. From
---0.00001 to 100000. Unit: m. Default: half the shape's thickness.
---@field envelope? number

---The options of `mr.lod`.
---@class mr.LodOptions
---The character, or the point in world space, from which distances are measured. Unit: m.
---@field around mr.Character|mr.Vector
---Each multiple of this distance adds one tick between a character's poses. At least 0.001. Unit: m. Default: `15`.
---@field distance? number
---The longest interval between a character's poses. From 1 to 1000. Unit: ticks. Default: `4`.
---@field slowest? integer

---The options of `hero:socket`.
---@class mr.SocketOptions: mr.Offset
---The joint that the socket moves with, or another socket to start from, such as `"right_palm"`. Default: the
---character's origin.
---@field joint? string

---A move and a turn from a joint or a socket, along its axes.
---@class mr.Offset
---The offset. Unit: m. Default: `mr.vec3(0, 0, 0)`.
---@field position? mr.Vector
---The rotation. A vector gives angles about X, then Y, then Z. Unit: degrees. Default: none.
---@field rotation? mr.Rotation|mr.Vector

---The options of `hero:attach`.
---@class mr.AttachOptions: mr.Offset
---The character's own socket that is put on the carrier, such as a weapon's grip. Default: its origin.
---@field socket? string

---The options of `hero:layer`.
---@class mr.Layer: mr.Motion
---How strongly the layer shows, from 0 to 1, or to 10 if it is additive. Default: `1`.
---@field weight? mr.Value
---The bone mask: a joint, a list of joints, or weights by joint or morph target. A joint covers its descendants.
---`morphs = true` adds all morph targets, and `keyed = true` keeps to what each clip keys. Default: the whole body.
---@field mask? string|table
---The space in which rotations are blended. In model space, an upper body does not inherit the hips' sway. Default:
---`"local"`.
---@field space? "local"|"model"
---Makes the layer additive: it adds the motion's difference from this reference pose. Default: not additive.
---@field additive? "rest"|"first_frame"|mr.Reference
---Whether the layer's root motion moves the character. Default: `true` for the bottom layer, unless it is additive.
---@field root_motion? boolean

---What a layer, a state or a blend point plays: a clip, a blend space, gaits, motion matching or a state machine. An
---empty table lets the layers below show.
---@class mr.Motion: mr.ClipOptions, mr.BlendSpace, mr.Gaits, mr.Matching, mr.StateMachine
---The name of a clip to play. Default: none.
---@field clip? string

---How a clip is played. Times refer to the clip as authored. An option given where the clip is used overrides the one
---in the character's `clips`.
---@class mr.ClipOptions
---Whether the clip loops, or plays once and holds its last pose. `"ping_pong"` plays forward and back. Default: `true`.
---@field loop? boolean|"ping_pong"
---The play rate, as a multiple of the authored rate. A negative rate plays backwards. Default: `1`.
---@field speed? mr.Value
---How far into the clip playback starts. It is read each time that the clip is entered. Unit: s. Default: `0`.
---@field start? mr.Value
---Whether the clip's root motion is removed, so that it plays on the spot. Default: `false`.
---@field in_place? boolean
---Whether the clip plays from its end to its start. Default: `false`.
---@field reverse? boolean
---Whether left and right are swapped, in the pose and in the names of events, markers and feet. Default: `false`.
---@field mirror? boolean
---Plays only the part of the clip between two times, as in `{ 0.1, 0.5 }`. Unit: s. Default: the whole clip.
---@field range? number[]|mr.Range
---Plays only the part of the clip between two frames, in place of `range`. Unit: frames. Default: the whole clip.
---@field frames? number[]|mr.Range
---Makes a loop out of a take: closed, facing +Z and going straight. `true` takes its best stride, and a number or a
---kind such as `"idle"`, `"walk"` or `"run"` takes one that `moonrig inspect` lists. `{ 1.2, 2.3 }` closes the part
---between two times. The other options then count time from the start of the loop. Unit: s. Default: the clip as it is.
---@field cycle? true|integer|string|number[]|mr.Range
---The frame rate in which `frame` and `frames` are counted. From 0.001 to 10000. Unit: frames/s. Default: the file's
---frame rate.
---@field fps? number
---Turns off interpolation, and holds each pose at this frame rate. From 0.001 to 10000. Unit: frames/s. Default: not
---stepped.
---@field stepped? number
---The events that the clip fires, each an instant or a window. Default: none.
---@field events? mr.ClipEvent[]
---Named values that blend as the pose does. Each is a number, or keys as in `{ { 0, 1 }, { 0.3, 0 } }`. Default: none.
---@field curves? table<string, number|table[]>
---Sync markers, which replace those made from the foot contacts. Default: one where each foot lands.
---@field markers? mr.Marker[]
---Foot contacts, which replace the detected ones. `{}` means that there are none. Default: detected.
---@field contacts? mr.Contact[]
---The speed at which the clip covers the ground, which replaces the measured one. At least 0. Unit: m/s. Default:
---measured.
---@field ground_speed? number
---Scales the play rate so that the clip's ground speed matches this speed, or with `true` the character's. Unit: m/s.
---Default: `false`.
---@field match_speed? boolean|mr.Value
---Whether the empty time before the clip's first key is removed. Default: `false`.
---@field trim? boolean
---Whether the clip's rise and fall move the character too, as for climbing. Default: `false`.
---@field vertical_root_motion? boolean

---A `range` or `frames` with its ends named.
---@class mr.Range
---The start of the range. Unit: s or frames.
---@field from number
---The end of the range. Unit: s or frames.
---@field to number

---An item of a clip's `events`. With an instant it fires once, and with an interval it is a window.
---@class mr.ClipEvent: mr.Instant, mr.Interval
---The name by which `hero:on`, `hero:in_window` and a transition's `during` refer to the event.
---@field name string

---An instant in a clip. Give one of the two options.
---@class mr.Instant
---The instant, as a time in the clip. Unit: s. Default: none.
---@field at? number
---The instant, as a frame counted from 0. Unit: frames. Default: none.
---@field frame? number

---An interval of a clip. Give `from` and `to`, or `frames`.
---@class mr.Interval
---The time in the clip at which the interval starts. Unit: s. Default: none.
---@field from? number
---The time in the clip at which the interval ends. Unit: s. Default: none.
---@field to? number
---The frames at which the interval starts and ends, as in `{ 24, 48 }`. Unit: frames. Default: none.
---@field frames? number[]|mr.Range

---An item of a clip's `markers`.
---@class mr.Marker: mr.Instant
---The sync marker's name. Clips in a sync group line up on markers with the same name.
---@field name string

---An item of a clip's `contacts`: an interval in which a foot is planted.
---@class mr.Contact: mr.Interval
---The foot's name, such as `"left"` or `"right"`.
---@field foot string

---The options that make a motion a blend space.
---@class mr.BlendSpace
---The blend space's input: one value, or a list of two. Default: required in a blend space.
---@field blend? mr.Value|mr.Value[]
---The motions that are blended, each with its position. Default: required in a blend space.
---@field points? mr.BlendPoint[]
---Whether the points of a two-dimensional space are plain positions, or velocities whose direction and speed are
---blended separately. Default: `"freeform"`.
---@field mode? "freeform"|"directional"
---Whether the points form a sync group, so that their cycles stay in step. Default: `true`.
---@field sync? boolean
---The half-life with which the inputs are smoothed. At least 0. Unit: s. Default: `0`.
---@field damping? number
---A factor on the play rate of every clip in the blend space. Default: `1`.
---@field speed? mr.Value
---Scales the play rate so that the blended ground speed matches this speed, or with `true` the character's. Unit: m/s.
---Default: `false`.
---@field match_speed? boolean|mr.Value

---An item of a blend space's `points`.
---@class mr.BlendPoint: mr.Motion
---The input at which this motion plays alone: a number, or a list of two. Unit: that of `blend`.
---@field at number|number[]

---The options that make a motion a set of gaits.
---@class mr.Gaits
---An idle and the loops that walk and run, in any order. They are blended and warped to the character's velocity.
---Default: required in gaits.
---@field gaits? (string|mr.Gait)[]
---How far the body leans into curves and starts, as a multiple of the usual. From 0 to 4. Default: `1`.
---@field lean? mr.Value
---A factor on the cadence. The strides get shorter or longer to make up for it. From 0.5 to 2. Default: `1`.
---@field speed? mr.Value

---An item of `gaits` that has options.
---@class mr.Gait: mr.ClipOptions
---The name of the clip.
---@field clip string

---The options that make a motion match raw takes to the character's path.
---@class mr.Matching
---The takes: names of clips, in which `*` stands for any text, or `true` for every clip from another file. Default:
---required in motion matching.
---@field match? (string|mr.Take)[]|string|true
---The name of the tag whose frames are played, as an expression or a function. `""` means those with no tag. Default:
---any frame.
---@field tag? mr.Value
---A factor on the cost of each feature. Default: 1 for each.
---@field weights? mr.MatchWeights
---How strongly it goes on with the take that plays, as a multiple of the usual. From 0 to 100. Default: `1`.
---@field continuity? mr.Value
---The time over which a jump between frames is hidden. From 0.01 to 2. Unit: s. Default: `0.3`.
---@field blend_time? mr.Value
---How far the pose may get from the character's position, to follow the takes. From 0 to 10. Unit: m. Default: 5% of
---the leg's length.
---@field offset? mr.Value
---How far it may be turned from the character's yaw. From 0 to 90. Unit: degrees. Default: `20`.
---@field yaw_offset? mr.Value
---How far the body leans into curves and starts that the takes lack, as a multiple of the usual. From 0 to 4. Default:
---`1`.
---@field lean? mr.Value
---The share of the character's travel that comes from the takes' root motion, and not from its steering. From 0 to 1.
---Default: `0`.
---@field travel? mr.Value
---A factor on the takes' play rate. The search and the strides make up for it. From 0.5 to 2. Default: `1`.
---@field speed? mr.Value
---Whether the takes are also played mirrored. Default: `true`.
---@field symmetric? boolean

---An item of `match` that has options. It replaces any earlier item for the same clip.
---@class mr.Take: mr.ClipOptions
---The name of the clip, in which `*` stands for any text.
---@field clip string
---Its tags: a name for all of it, or a table for one interval. Default: none.
---@field tags? (string|mr.Tag)[]|string
---Intervals that are never played, each as `{ 1.5, 3 }` or with named ends. Default: none.
---@field exclude? (number[]|mr.Interval)[]
---Intervals that may be played through, but are never jumped into. Default: none.
---@field never_enter? (number[]|mr.Interval)[]
---Whether it is also played mirrored. Default: that of the motion.
---@field symmetric? boolean

---An item of a take's `tags`.
---@class mr.Tag: mr.Interval
---The tag's name.
---@field name string

---The `weights` of motion matching.
---@class mr.MatchWeights
---Where the character will be. From 0 to 1000. Default: `1`.
---@field path? mr.Value
---Which way it will face. From 0 to 1000. Default: `1`.
---@field facing? mr.Value
---Keeping to the takes' usual posture, and standing calmly. From 0 to 1000. Default: `1`.
---@field gesture? mr.Value
---Where the feet are now. From 0 to 1000. Default: `1`.
---@field feet? mr.Value
---How the feet move now. From 0 to 1000. Default: `1`.
---@field foot_speed? mr.Value
---How the hips move now, and how high they are. From 0 to 1000. Default: `1`.
---@field hips? mr.Value
---Where the hands are now. From 0 to 1000. Default: `1`.
---@field hands? mr.Value

---The options that make a motion a state machine.
---@class mr.StateMachine
---The states by name, each a motion or a clip's name. Default: required in a state machine.
---@field states? table<string, string|mr.State>
---The transitions in order of priority. Each tick, the first that is allowed is taken. Default: none.
---@field transitions? mr.Transition[]
---The state in which the machine starts. Default: required with two states or more.
---@field entry? string
---Whether a nested machine is entered in the state in which it was left. Default: `false`.
---@field resume? boolean
---A factor on the play rate of every clip in the machine. At least 0. Default: `1`.
---@field speed? mr.Value

---An item of a state machine's `states`.
---@class mr.State: mr.Motion
---A function that is called when the state is entered. Default: none.
---@field on_enter? fun(event: mr.Event)
---A function that is called when the state is left. Default: none.
---@field on_exit? fun(event: mr.Event)

---An item of a state machine's `transitions`. It fires when all the conditions that it has are met.
---@class mr.Transition: mr.FadeShape, mr.Entrance
---The state or states that it leaves, or `"*"` for any state but `to`.
---@field from string|string[]
---The state that it enters.
---@field to string
---A condition that must be true, such as `"speed > 0.1"` or `"finished"`. Default: `true`.
---@field when? mr.Condition
---How long the state must have lasted. It is not normalised. At least 0. Unit: s. Default: `0`.
---@field exit_time? number
---Waits for the sync marker with this name, or with `true` for any marker. Default: `false`.
---@field marker? string|boolean
---The name of an event window that must be open. Default: none.
---@field during? string
---Whether `from = "*"` includes `to`, so that the state can restart. Default: `false`.
---@field reenter? boolean
---Whether another transition may start before this one's fade is over. Default: `true`.
---@field interruptible? boolean
---How long the blend lasts. It is read as the transition is taken. At least 0. Unit: s. Default: `0.2`.
---@field duration? mr.Value

---The way in which a fade goes from one pose to the other.
---@class mr.FadeShape
---A crossfade plays both motions. Inertialization plays only the new one, and decays the old pose's offset. Default:
---`"crossfade"`.
---@field method? "crossfade"|"inertial"
---The shape of a crossfade's curve. Default: `"smooth"`.
---@field ease? "smooth"|"linear"|"in"|"out"
---The blend profile: the fraction of the duration that each joint takes, which holds for its descendants. Default: the
---whole duration for all.
---@field profile? table<string, number>

---Where in the new motion playback starts.
---@class mr.Entrance
---Whether the new motion starts at the old one's place in its cycle, and keeps in sync during the fade. Default:
---`false`.
---@field sync? boolean
---Whether the new motion starts at the frame that is most like the old pose, in place of `sync`. Default: `false`.
---@field match_pose? boolean

---One pose of a clip, as the reference pose of an additive layer.
---@class mr.Reference
---The name of the clip that holds the pose.
---@field clip string
---The time of the pose in the clip. Unit: s. Default: the clip's start.
---@field time? number

---The options of `hero:play`.
---@class mr.PlayOptions: mr.ClipOptions, mr.Fade, mr.Entrance
---How the clip fades out when it ends or is stopped: a duration, or a whole fade. Unit: s. Default: as it faded in.
---@field fade_out? number|mr.Fade
---Adds the clip's difference from this reference pose, and replaces only another such clip. `true` is `"first_frame"`.
---Default: `false`.
---@field additive? boolean|"rest"|"first_frame"
---The layer over whose own motion the clip plays, through that layer's bone mask. Default: above all layers.
---@field layer? string
---Whether a clip that is already playing starts again. Default: `false`.
---@field restart? boolean

---How one motion blends into the next.
---@class mr.Fade: mr.FadeShape
---How long the blend lasts. At least 0. Unit: s. Default: `0.2`.
---@field duration? number

---The options of `hero:stop`. With none of a fade's options, the clip fades out as `play` said.
---@class mr.StopOptions: mr.Fade
---The layer on which the clip was played. Default: above all layers.
---@field layer? string

---The options of `hero:warp`. Give `position`, `yaw` or both.
---@class mr.WarpOptions
---Where the character ends up, in world space. Unit: m. Default: not corrected.
---@field position? mr.Vector
---The heading with which the character ends up. Unit: degrees. Default: not corrected.
---@field yaw? number
---The name of the clip's event window in which the character is moved. It arrives as that closes. Default: from now on.
---@field window? string
---The farthest that the character is moved from the clip's own path. At least 0. Unit: m. Default: 1.5 times its height
---in a window, and else none.
---@field limit? number
---The time in the clip at which the character arrives, in place of a window. At least 0. Unit: s. Default: the clip's
---end.
---@field by? number
---How much of the correction is applied, from 0 to 1. Default: `1`.
---@field weight? mr.Value

---The options of `hero:wave`.
---@class mr.WaveOptions: mr.Swing, mr.Modifier
---A shift of the wave's phase. Unit: cycles. Default: `0`.
---@field phase? mr.Value
---Whether the wave is a sine or a cosine. Default: `"sin"`.
---@field shape? "sin"|"cos"
---The half-life with which changes of amplitude are smoothed. At least 0. Unit: s. Default: `0`.
---@field damping? number

---The options that waves and noise share.
---@class mr.Swing: mr.Target
---How far the target moves to either side of `offset`. Unit: the target's unit.
---@field amplitude mr.Value
---How fast the signal oscillates. Unit: Hz. Default: `1`.
---@field frequency? mr.Value
---A constant that is added to the signal. Unit: the target's unit. Default: `0`.
---@field offset? mr.Value
---Also moves the joint's descendants: all of them with `true`, or those down to the joint named. Default: `false`.
---@field chain? boolean|string
---How far each joint of a chain lags behind its parent. Unit: cycles. Default: `0`.
---@field lag? mr.Value
---The amplitude of each joint of a chain, as a multiple of its parent's. Default: `1`.
---@field falloff? mr.Value

---What is moved: one channel of a joint, or a morph target. The target's unit is degrees for a rotation, metres for a
---translation, an amount added to a factor of 1 for a scale, and an amount added to a morph's weight.
---@class mr.Target
---The name or humanoid role of the joint that is moved. Default: required without `morph`.
---@field joint? string
---The name of the morph target that is moved, in place of a joint. Default: none.
---@field morph? string
---Which part of the joint's transform is changed. Default: `"rotation"`.
---@field channel? "rotation"|"translation"|"scale"
---The axis that the joint rotates about, or moves or scales along. Default: required, except that a scale is uniform.
---@field axis? mr.Axis

---The option that every modifier takes.
---@class mr.Modifier
---How much of the modifier's result is blended into the pose, from 0 to 1. Default: `1`.
---@field weight? mr.Value

---The options of `hero:noise`.
---@class mr.NoiseOptions: mr.Swing, mr.Seeded, mr.Modifier
---The number of layers of noise, each twice as fast and half as strong as the one before. From 1 to 8. Default: `1`.
---@field octaves? integer

---The option of modifiers that move at random.
---@class mr.Seeded
---The random seed. The same seed always gives the same motion. Default: made from the character's and the modifier's
---names.
---@field seed? number

---The options of `hero:driven`.
---@class mr.DrivenOptions: mr.Target, mr.Modifier
---The joint whose swing from its rest pose, in degrees, is the input. Default: required without `value`.
---@field bend? string
---Makes the input the signed rotation of `bend` about this axis. Default: none.
---@field about? mr.Axis
---Any value as the input, in place of `bend`. Default: none.
---@field value? mr.Value
---The curve, as pairs of an input and an output, in ascending order of input. Unit: the input's and the target's units.
---@field keys number[][]
---How the curve is interpolated between keys. Default: `"linear"`.
---@field ease? "linear"|"smooth"

---The options of `hero:spring`. Vectors that belong to a joint are along the character's axes in its rest pose.
---@class mr.SpringOptions: mr.Modifier
---The first joint of the chain.
---@field from string
---The last joint of the chain. Default: where the chain ends or forks.
---@field to? string
---Where the last bone ends, as an offset from the last joint. Unit: model units. Default: at the last joint's children.
---@field tip? mr.Vector
---The stiffness, as the whole chain's natural frequency. At 0, nothing pulls it back to its pose. At least 0. Unit: Hz.
---Default: `2`.
---@field frequency? mr.Value
---The damping ratio. At 0 the chain never settles, and at 1 it settles without overshooting. At least 0. Default:
---`0.3`.
---@field damping? mr.Value
---A downward acceleration. Unit: m/s². Default: `0`.
---@field gravity? mr.Value
---An acceleration in world space: a vector, or three values. Unit: m/s². Default: none.
---@field wind? mr.Vector|mr.Value[]
---Air resistance, which makes the chain stream out behind steady motion. At least 0. Unit: 1/s. Default: `0`.
---@field drag? mr.Value
---The largest turn of each joint from its animated pose. At least 0. Unit: degrees. Default: `180`.
---@field limit? mr.Value
---The radius of the sphere at the end of each bone that meets the colliders. At least 0. Unit: model units. Default:
---`0`.
---@field radius? number
---The spheres and capsules that the chain stays out of. Default: none.
---@field colliders? mr.Collider[]
---Whether the chain collides with the ground. Default: `true` for a humanoid.
---@field ground? boolean

---An item of a spring's `colliders`: a sphere or a capsule that moves with a joint.
---@class mr.Collider
---The joint that carries the collider.
---@field joint string
---The collider's radius. At least 0. Unit: model units.
---@field radius number
---The sphere's centre, as an offset from the joint. Unit: model units. Default: none.
---@field offset? mr.Vector
---Makes it a capsule, which ends at this second offset or at the rest position of the joint named. Unit: model units.
---Default: none.
---@field to? mr.Vector|string

---The options of `hero:jiggle`.
---@class mr.JiggleOptions: mr.Modifier
---The joint that lags behind its animated position, with its descendants.
---@field joint string
---The stiffness, as the natural frequency. At least 0. Unit: Hz. Default: `3`.
---@field frequency? mr.Value
---The damping ratio. At 0 the joint never settles, and at 1 it settles without overshooting. At least 0. Default:
---`0.3`.
---@field damping? mr.Value
---A factor on the lag. Default: `1`.
---@field amount? mr.Value
---The farthest that the joint moves from its animated position. From 0.000001 to 1000000. Unit: model units. Default:
---2% of the model's diagonal.
---@field limit? number
---Restricts the motion to this axis. Default: any direction, or `"y"` with `morph`.
---@field axis? mr.Axis
---A morph target that is driven in place of the joint. Its weight is 1 at the limit along `axis`. Default: none.
---@field morph? string

---The options of `hero:effect`.
---@class mr.EffectOptions: mr.Modifier
---The path of the WGSL file.
---@field file string
---The shader's uniforms by name. A value becomes an `f32`, and a vector or three values a `vec3f`. Default: none.
---@field uniforms? table<string, mr.Value|mr.Vector|mr.Value[]>
---The farthest that the effect moves a vertex. With too short a reach, shadows may be cut off. From 0 to 1000000. Unit:
---model units. Default: 25% of the model's diagonal.
---@field reach? number

---The options of `hero:modifier`.
---@class mr.LuaModifierOptions: mr.Modifier
---The function that changes the pose. It is called each tick, with the tick's length in seconds.
---@field apply fun(pose: mr.Pose, dt: number)

---The options of `hero:ik`.
---@class mr.IkOptions: mr.TwoBoneOptions, mr.ChainOptions, mr.Modifier
---The first joint that rotates. Default: the top of the arm or leg, or else two joints above `to`.
---@field from? string
---The end effector: the joint or the socket that reaches for the target.
---@field to string
---The place to reach. Unit: m.
---@field target mr.Goal
---The rotation goal: how the end effector is turned from the target's axes, which for a point are the world's. `true`
---matches those axes, and `false` matches only the position. Unit: degrees. Default: `true` if the target is a socket.
---@field rotation? boolean|mr.Turn

---The options of `hero:ik` for a limb of two bones with no limits.
---@class mr.TwoBoneOptions
---The pole target, at which the elbow or knee points. Unit: m. Default: as animated.
---@field pole? mr.Goal
---The fraction of the limb's length over which it eases into being straight. From 0 to 1. Default: `0`.
---@field soft? number
---The highest speed at which the elbow or knee circles around the limb. At least 0. Unit: degrees/s. Default: `240`.
---@field swivel? number
---Whether the end joint keeps its animated orientation, as a foot needs. Default: `false`.
---@field keep_rotation? boolean
---Full-body reach: how much a humanoid's spine and pelvis help an arm that is too short, from 0 to 1. Default: `false`.
---@field body? boolean|mr.Value

---A target that follows a socket, a joint or a character.
---@class mr.JointGoal
---The character to follow. One that is not attached to this one is read as it was in the last tick. Default: this
---character.
---@field character? mr.Character
---The name of the socket to follow. Default: none.
---@field socket? string
---The name or humanoid role of the joint to follow, in place of a socket. Default: the character's position.
---@field joint? string
---An offset along the socket's axes, or else along the character's in its rest pose. It turns with the joint. Unit: m.
---Default: none.
---@field offset? mr.Point

---The joint limits of `hero:ik`. With either option, even two bones are solved as a chain.
---@class mr.ChainOptions
---The limit for every joint that `limits` does not name. Unit: degrees. Default: no limit.
---@field limit? mr.Limit
---Limits by joint name. Unit: degrees. Default: none.
---@field limits? table<string, mr.Limit>

---A joint limit that allows rotation about one axis only.
---@class mr.Hinge
---The axis of the hinge.
---@field axis mr.Axis
---The least rotation from the rest pose. From -180 to 180. Unit: degrees. Default: `-180`.
---@field min? number
---The greatest rotation from the rest pose. From -180 to 180. Unit: degrees. Default: `180`.
---@field max? number

---The options of `hero:look_at`.
---@class mr.LookOptions: mr.Modifier
---The point to look at. Unit: m.
---@field target mr.Goal
---The socket that is aimed, such as a muzzle: one of the character's own, or of a character attached to it. Default:
---the last of `joints`.
---@field socket? string|mr.JointGoal
---The joints that turn, each with its weight in the turn. They must lie on one chain, and the last is aimed. Default:
---`{ spine = 0.1, chest = 0.1, upper_chest = 0.15, neck = 0.25, head = 0.4 }`, or with a socket the spine alone.
---@field joints? table<string, number>
---The direction that is aimed at the target. With a socket, it is along the socket's axes. Default: `"z"`.
---@field axis? mr.Axis
---The largest turn to either side, relative to the first joint's parent. From 0 to 180. Unit: degrees. Default: `100`.
---@field yaw? number
---The largest turn up or down, relative to the first joint's parent. From 0 to 90. Unit: degrees. Default: `55`.
---@field pitch? number
---The largest turn of the eyes. From 0 to 90. Unit: degrees. Default: a VRM's own ranges, or else `20`.
---@field eyes? number
---The half-life with which the head follows the target. The eyes are not damped. At least 0. Unit: s. Default: `0.08`,
---or with a socket `0`.
---@field damping? number

---The options of `hero:feet`.
---@class mr.FeetOptions: mr.Modifier
---Whether planted feet are locked in place. While it is false, they still follow the ground. Default: always locked.
---@field lock? mr.Condition
---Whether stride warping fits the length of the strides to the character's speed. Default: `true`.
---@field stride? boolean
---How far a standing foot may be out of place before it takes a corrective step, up to the leg's length. Unit: m.
---Default: 7% of the leg's length.
---@field tolerance? number
---How high a corrective step rises, up to the leg's length. Unit: m. Default: 6% of the leg's length.
---@field lift? number
---How far the pelvis may be lowered on level ground, up to the leg's length. Unit: m. Default: 12% of the leg's length.
---@field drop? number

---The options of `hero:ragdoll`.
---@class mr.RagdollOptions: mr.Modifier
---The mass of the whole body, which is shared among its parts. From 0.1 to 100000. Unit: kg. Default: `70`.
---@field mass? number
---The body's coefficient of friction. From 0 to 10. Default: `0.7`.
---@field friction? number
---The rate at which the joints lose speed. A lower rate is floppier. From 0.1 to 100. Unit: 1/s. Default: `3`.
---@field damping? number
---The least impulse with which a hit knocks the character down. At least 0. Unit: N·s. Default: 1.5 times `mass`.
---@field topple? number
---How long the reaction to a weaker hit lasts. From 0.05 to 60. Unit: s. Default: `0.8`.
---@field recovery? number
---A factor on the recoil and the steps with which the whole body gives way to a weaker hit. From 0 to 4. Default: `1`.
---@field stagger? number
---How strongly the body braces itself when a hit knocks it down. With 0 it goes limp at once. From 0 to 1. Default:
---`1`.
---@field brace? number
---The least speed of an impact that sends a `crash` event. From 0.1 to 1000. Unit: m/s. Default: `2`.
---@field crash_speed? number
---Whether the body pushes other ragdolls even while it is animated. Default: `false`.
---@field solid? boolean
---Corrections to single parts, by the part's name. Default: none.
---@field parts? table<string, mr.PartOptions>

---A correction to one part of a ragdoll.
---@class mr.PartOptions
---The capsule's radius. From 0.001 to 100. Unit: m. Default: fitted to the model.
---@field radius? number
---The capsule's length from tip to tip. From 0 to 100. Unit: m. Default: fitted to the model.
---@field length? number
---Moves the capsule, along the character's axes in the T-pose. Unit: m. Default: none.
---@field offset? mr.Vector
---The part's mass. From 0.001 to 100000. Unit: kg. Default: its share of the body's.
---@field mass? number
---How far the part may swing from the middle of its range. It is not for the hips, an elbow or a knee. From 1 to 120.
---Unit: degrees. Default: a human's.
---@field swing? number
---How far the part may twist each way. It is not for the hips, an elbow or a knee. From 0 to 120. Unit: degrees.
---Default: a human's.
---@field twist? number
---The least and the greatest angle from straight of a `lower_arm` or a `lower_leg`, from -170 to 170. Unit: degrees.
---Default: a human's.
---@field bend? number[]

---The options of `body:limp`.
---@class mr.LimpOptions
---The part that goes limp, with its descendants. The rest of the body follows the clips. Default: the whole body.
---@field from? string
---How strongly the muscles still pull toward the animated pose. From 0 to 1. Default: `0`.
---@field strength? number

---The options of `body:recover`.
---@class mr.RecoverOptions
---How long the blend back into the animation lasts. At least 0. Unit: s. Default: `0.4`.
---@field duration? number

---The options of `mr.sound`, which give a line's words and timing.
---@class mr.LineOptions
---The words that are spoken. With no recording, they make a placeholder. Default: none.
---@field text? string
---The path of a text file with the words, in place of `text`. Default: none.
---@field transcript? string
---The BCP 47 code of the words' language, such as `de` or `pt-BR`. Default: English.
---@field language? string
---The emotion that the speaker's `emotion` modifier shows during the line. Default: none.
---@field emotion? string
---How much of that emotion shows. From 0 to 1. Default: `1`.
---@field intensity? number
---The visemes' timing: the path of a cue file, or a list of `{ start, end, viseme }` with an optional phoneme. Unit: s.
---Default: found from the recording.
---@field cues? string|table[]
---The frame rate of a Moho cue file. From 1 to 1000. Unit: frames/s. Default: `24`.
---@field fps? number

---The options of `hero:say`. With a sound from `mr.sound`, only `volume` applies.
---@class mr.SayOptions: mr.LineOptions, mr.VolumeOptions

---The options of `sound:play`.
---@class mr.VolumeOptions
---A factor on the sound's amplitude. From 0 to 4. Default: `1`.
---@field volume? number

---The options of `mr.sheet`.
---@class mr.SheetOptions
---The BCP 47 code of the column to say, whose recordings lie in a folder of that name. Default: the column `text`.
---@field language? string

---The options of `hero:lipsync`.
---@class mr.LipsyncOptions: mr.JawOptions, mr.AmplitudeOptions, mr.VisemeOptions, mr.Modifier
---Whether the mouth opens with the voice's loudness, or takes the shape of each viseme. Default: `"amplitude"`.
---@field mode? "amplitude"|"visemes"
---How far a fully open mouth moves. With viseme shapes it is a factor, up to 10, on all but the lip closures. Unit: a
---weight, degrees or m. Default: `1`; for a joint, 15° or 5% of the model's height.
---@field amount? number
---How far the mouth runs ahead of the sound. From 0 to 10. Unit: s. Default: `0.02` for amplitude, and `0` for visemes.
---@field look_ahead? number

---The options of `hero:lipsync` that say what opens the mouth, on a face that uses no viseme shapes.
---@class mr.JawOptions
---The morph target that opens the mouth. Default: found by name.
---@field morph? string
---The joint that opens the mouth, in place of a morph target. Default: the jaw, if no morph target is found.
---@field joint? string
---Whether the joint rotates or slides. Default: `"rotation"`.
---@field channel? "rotation"|"translation"
---The axis that the joint rotates about or slides along. Default: `"x"` to rotate, and `"-y"` to slide.
---@field axis? mr.Axis

---The options of `hero:lipsync` with `mode = "amplitude"`.
---@class mr.AmplitudeOptions
---A fixed factor on the samples. At 1, a vowel at -20 dBFS opens the mouth fully. From 0 to 1000000. Default:
---automatic.
---@field gain? number
---The time that the mouth takes to cover 63% of an opening. From 0 to 10. Unit: s. Default: `0.02`.
---@field attack? number
---The time that the mouth takes to cover 63% of a closing. From 0 to 10. Unit: s. Default: `0.02`.
---@field release? number

---The options of `hero:lipsync` with `mode = "visemes"`.
---@class mr.VisemeOptions
---Which set of the model's morph targets shows the visemes. Default: the first of these that the model has.
---@field face? "oculus"|"arkit"|"vowels"|"autodesk"|"jaw"
---Your own face shapes by viseme. A viseme that is left out uses the most similar one. Default: none.
---@field shapes? table<string, mr.Posture>
---Face shapes by phoneme, which override those of their visemes. With `pictures`, they are meshes' names. Default:
---none.
---@field phonemes? table<string, mr.Posture>
---Meshes' names by viseme, for a 2D mouth that shows one at a time. It needs one for `sil`. Default: none.
---@field pictures? table<string, string>
---The fraction of the mouth's other morph targets, such as a smile, that remains during speech. From 0 to 1. Default:
---`0.7`.
---@field emotion? number
---The morph targets that are reduced during speech. Default: found by name.
---@field yields? string[]

---An unnamed item of a face shape.
---@class mr.PostureItem: mr.Target
---How far the target moves when the shape shows fully. Unit: the target's unit.
---@field amount number

---The options of `hero:emotion`. It also takes a strength under the name of each of your own `shapes`.
---@class mr.EmotionOptions: mr.Modifier
---The strength of happiness, from 0 to 1. Default: not shown.
---@field happy? mr.Value
---The strength of sadness, from 0 to 1. Default: not shown.
---@field sad? mr.Value
---The strength of anger, from 0 to 1. Default: not shown.
---@field angry? mr.Value
---The strength of surprise, from 0 to 1. Default: not shown.
---@field surprised? mr.Value
---The strength of disgust, from 0 to 1. Default: not shown.
---@field disgusted? mr.Value
---The strength of fear, from 0 to 1. Default: not shown.
---@field afraid? mr.Value
---Face shapes by name, which add emotions or replace built-in ones. Default: none.
---@field shapes? table<string, mr.Posture>
---The half-life with which changes of strength are smoothed. At least 0. Unit: s. Default: `0.1`.
---@field damping? number

---The options of `hero:blink`.
---@class mr.BlinkOptions: mr.Seeded, mr.Modifier
---The face shape that closes the eyes. Default: found by name.
---@field shape? mr.Posture
---The mean interval between blinks. Unit: s. Default: `3.5`.
---@field every? mr.Value
---How long one blink lasts. From 0.01 to 10. Unit: s. Default: `0.2`.
---@field duration? number

---The options of `hero:glance`.
---@class mr.GlanceOptions: mr.Seeded, mr.Modifier
---How far the eyes dart. Unit: degrees. Default: `4`.
---@field amount? mr.Value
---The mean interval between eye darts. Unit: s. Default: `1.2`.
---@field every? mr.Value

---The options of `hero:nod`.
---@class mr.NodOptions: mr.Seeded, mr.Modifier
---The joint that nods. Default: the head.
---@field joint? string
---How far the head dips on a stressed syllable. Unit: degrees. Default: `3`.
---@field amount? mr.Value
---The weight to which the brows rise on a stressed syllable. From 0 to 1. Default: `0.4`.
---@field brows? number

---The options of `hero:converse`.
---@class mr.ConverseOptions: mr.Seeded, mr.Modifier
---The character to talk with, and to look at even in silence. Default: whoever speaks nearby.
---@field partner? mr.Character
---How far the head dips as it listens. Unit: degrees. Default: `7`.
---@field nod? mr.Value
---How far it glances away as it speaks. Unit: degrees. Default: `18`.
---@field away? mr.Value

---The options of `hero:gesture`.
---@class mr.GestureOptions: mr.Seeded, mr.Modifier
---Which hands may gesture. A free one holds no prop. Default: `"free"`.
---@field hands? "free"|"both"|"left"|"right"
---A factor on the size of the beats, up to 3. Default: `1`.
---@field amount? mr.Value

---A camera shot, as `mr.camera.cut` takes it.
---@class mr.Shot
---Where the camera is: a point in world space, or a joint to follow. Unit: m. Default: as in the last shot; required in
---the first.
---@field position? mr.Vector|mr.CameraAnchor
---What the camera looks at: a point in world space, or a joint to follow. Unit: m. Default: as in the last shot;
---required in the first.
---@field target? mr.Vector|mr.CameraAnchor
---The vertical field of view. From 1 to 150. Unit: degrees. Default: as in the last shot, and at first `30`.
---@field fov? number
---The half-life with which the camera follows a character. At least 0. Unit: s. Default: `0.3`.
---@field damping? number

---A point on a character that the camera follows.
---@class mr.CameraAnchor
---The character to follow.
---@field character mr.Character
---The name or humanoid role of the joint to follow. Default: the character's position.
---@field joint? string
---The name of a socket to follow, in place of a joint. Default: none.
---@field socket? string
---An offset along the socket's axes, or else one that turns with the character, with X to its left and Z ahead. Unit:
---m. Default: `mr.vec3(0, 0, 0)`.
---@field offset? mr.Vector

---A shot and the move to it, as `mr.camera.move` takes them.
---@class mr.MovingShot: mr.Shot
---How long the move takes. At least 0. Unit: s.
---@field duration number
---The shape of the move's curve. Default: `"smooth"`.
---@field ease? "smooth"|"linear"|"in"|"out"

---The options of `mr.camera.release`.
---@class mr.ReleaseOptions
---How long the move back to the play camera takes. At least 0. Unit: s. Default: `0`.
---@field duration? number
---The shape of the move's curve. Default: `"smooth"`.
---@field ease? "smooth"|"linear"|"in"|"out"

---The options of `mr.camera.follow`.
---@class mr.FollowOptions
---How far the camera is from the point that it turns about, before any zoom. From 0.001 to 100000. Unit: m. Default:
---2.4 times the character's longest side.
---@field distance? number
---The height of the point that it turns about, above the character's position. From 0 to 100000. Unit: m. Default:
---three quarters of the character's height.
---@field height? number
---The way that it looks at first, from +Z toward +X. Unit: degrees. Default: the way that the character faces.
---@field yaw? number
---How far it looks down at first. From -40 to 80. Unit: degrees. Default: `15`.
---@field pitch? number
---The vertical field of view. From 1 to 150. Unit: degrees. Default: `50`.
---@field fov? number
---The half-life with which it follows over the ground. Height is followed 2.5 times as slowly. At least 0. Unit: s.
---Default: `0.08`.
---@field damping? number
---How fast a key or a full push of the right stick turns it. From 0 to 3600. Unit: degrees/s. Default: `150`.
---@field turn_speed? number
---Whether pushing or dragging up looks down. Default: `false`.
---@field invert_y? boolean
---Whether the arrow keys turn it, and minus and equals zoom it. Default: `true`.
---@field keys? boolean

---The options of `hero:find_wall` and `hero:find_ledge`.
---@class mr.WallSearch
---The way to look, in world space. Y is not used. Default: the way that the character faces.
---@field direction? mr.Vector
---How far to each side of that direction to look too. From 0 to 180. Unit: degrees. Default: 0.
---@field spread? number
---How far to look from the character's axis. From 0 to 100000. Unit: m. Default: 0.6 of the capsule's height.
---@field distance? number
---The least height above the character's feet that counts. From 0 to 100000. Unit: m. Default: the controller's
---`step_height`.
---@field min_height? number
---The greatest height above the character's feet that counts. From 0 to 100000. Unit: m. Default: 1.1 times the
---capsule's height.
---@field max_height? number

---The options of `mr.ground.box`. Its `position` is the middle of its base.
---@class mr.BoxOptions: mr.Piece
---The box's width, height and length. Unit: m.
---@field size number[]|mr.Vector

---The options that every piece of ground takes.
---@class mr.Piece
---The piece's position in world space. Unit: m. Default: the origin.
---@field position? mr.Vector
---The piece's rotation about the up axis, from +Z toward +X. Unit: degrees. Default: `0`.
---@field yaw? number
---The name of the surface, which footstep events, crashes and rays report. Default: the function's name, such as
---`"box"`.
---@field surface? string
---The piece's colour. Default: `"#8c8f96"`.
---@field color? mr.Color

---The options of `mr.ground.plane`. Its `position` is its middle.
---@class mr.PlaneOptions: mr.Piece
---The plane's width and length. Unit: m.
---@field size number[]
---The slope at which the plane rises toward +Z. From -80 to 80. Unit: degrees. Default: `0`.
---@field angle? number

---The options of `mr.ground.ramp`. Its `position` is the middle of its low edge.
---@class mr.RampOptions: mr.Piece
---The ramp's horizontal length. From 0.0001 to 100000. Unit: m.
---@field length number
---The ramp's width. From 0.0001 to 100000. Unit: m. Default: `2`.
---@field width? number
---The ramp's slope. From 0 to 80. Unit: degrees. Default: required without `height`.
---@field angle? number
---The height of the ramp's high edge, in place of `angle`. From 0.0001 to 100000. Unit: m. Default: none.
---@field height? number

---The options of `mr.ground.stairs`. Its `position` is the middle of the bottom of the first step.
---@class mr.StairsOptions: mr.Piece
---The number of steps. From 1 to 1000.
---@field steps integer
---The height of each step. From 0.0001 to 100000. Unit: m. Default: `0.15`.
---@field rise? number
---The depth of each step. From 0.0001 to 100000. Unit: m. Default: `0.32`.
---@field run? number
---The width of the stairs. From 0.0001 to 100000. Unit: m. Default: `2`.
---@field width? number

---The options of `mr.ground.heightfield`. Its `position` is its middle.
---@class mr.HeightfieldOptions: mr.Piece
---The height field's width and length. Unit: m.
---@field size number[]
---The heights: rows from -Z to +Z, or a function of x and z, which are measured from the middle. Unit: m.
---@field heights number[][]|(fun(x: number, z: number): number)
---The number of cells along each side of the grid on which a function is sampled. From 1 to 512. Default: `64`.
---@field cells? integer

---The options of `mr.ground.mesh`. Its `position` is its origin.
---@class mr.MeshOptions: mr.Piece
---The positions of the vertices. Unit: m. Default: required without `model`.
---@field vertices? mr.Vector[]
---The triangles, each as three vertex numbers, counted from 1. Default: required without `model`.
---@field triangles? integer[][]
---The path of a model file whose meshes are used, in place of `vertices` and `triangles`. Default: none.
---@field model? string
---A uniform scale for the mesh. From 0.0001 to 100000. Default: `1`.
---@field scale? number

---The options of `mr.test`.
---@class mr.TestOptions
---The path of a recording, whose input plays while the test waits. It also sets the rate and the seed. Default: none.
---@field input? string
---Runs the test many times with random input, in place of `input`. Default: none.
---@field random? mr.RandomOptions
---The scene's tick rate. From 0.01 to 100000. Unit: ticks/s. Default: that of `moonrig test --rate`.
---@field rate? number
---The seed of `math.random`. At least 0. Default: `0`.
---@field seed? integer
---The real time that the test may take. With random input, it applies to each run. From 0.001 to 1000000. Unit: s.
---Default: that of `moonrig test --timeout`.
---@field timeout? number

---A test's `random` input. Give `keys`, `axes` or both.
---@class mr.RandomOptions
---The names of the axes that are pushed at random. Default: none.
---@field axes? string[]
---The keys that are tapped, held and mashed at random. Default: none.
---@field keys? mr.Key[]
---The number of runs, each in a new scene. From 1 to 1000000. Default: `100`.
---@field runs? integer
---How long the random input lasts. The test must wait at least this long. From 0.001 to 3600. Unit: s.
---@field seconds number
---The seed of the input. The same seed always gives the same runs. At least 0. Default: `0`.
---@field seed? integer

---The options of `mr.watch`.
---@class mr.WatchOptions
---Joint limits by joint name, which `stays_within_limits` checks. Unit: degrees. Default: none.
---@field limits? table<string, mr.Limit>

---The options of `never_pops`.
---@class mr.PopOptions
---Where pops are allowed: around the states or clips named, at scene times, or within `{ from, to }` spans. Unit: s.
---Default: none.
---@field except? (string|number|number[])[]

---The options of `events`.
---@class mr.EventsOptions
---More events that count, beside those that are expected, so that one of them coming fails the check. Default: none.
---@field among? string[]
---Whether other events that count may come in between. Default: `false`.
---@field loose? boolean

---The options of `matches`.
---@class mr.GoldenOptions
---The joints that are compared. Default: a humanoid's trunk and limbs, or else the ends of the rig's chains.
---@field joints? string[]
---How far a joint may be from its position in the golden trace. At least 0.0001. Unit: m. Default: `0.001`.
---@field tolerance? number

return mr
