---@meta moonrig
-- The whole of moonrig's API, for lua-language-server. `moonrig definitions` prints this file.

---A number, an expression over the parameters, or a function.
---@alias mr.Value number|string|(fun(character: mr.Character): number)

---The same, for a boolean.
---@alias mr.Condition boolean|string|(fun(character: mr.Character): boolean)

---The same, for a vector.
---@alias mr.Point mr.Vector|string|(fun(character: mr.Character): mr.Vector)

---In the character's space at rest.
---@alias mr.Axis "x"|"y"|"z"|"-x"|"-y"|"-z"|mr.Vector

---The shape of a fade or a move.
---@alias mr.Ease "smooth"|"linear"|"in"|"out"

---Why something ended.
---@alias mr.Reason "finished"|"interrupted"|"reloaded"

---A point in the world, or a joint.
---@alias mr.Goal mr.Point|mr.JointGoal

---Degrees from the rest pose, in any direction or as a hinge.
---@alias mr.Limit number|mr.Hinge

---A morph, or morphs' weights and any targets.
---@alias mr.Posture string|table<string|integer, number|mr.PostureItem>

---A letter, a digit, "space", "shift", "left", "mouse_left", "pad_south" and so on.
---@alias mr.Key string

---The module: `local mr = require "moonrig"`. Units are metres, seconds and degrees.
---@class mr
---@field update? fun(dt: number) # Define it, and it runs each tick. Each file may have one.
---@field state table # Plain data that outlives reloads.
---@field bundled string # The path of the bundled character.
---@field input mr.Input # Keys, sticks and the pointer.
---@field draw mr.Draw # Lines and points that last one tick.
---@field ground mr.Ground # Pieces to stand on.
---@field camera mr.Camera # The script's own camera.
local mr = {}

---Declares a character.
---@param name string
---@param options? mr.CharacterOptions
---@return mr.Character
function mr.character(name, options) end

---A character that any file has declared.
---@param name string
---@return mr.Character
function mr.find(name) end

---Builds a skeleton with simple shapes on it.
---@param options mr.ModelOptions
---@return mr.Model
function mr.model(options) end

---A parameter's default: a number with a range.
---@param options mr.SliderOptions
---@return userdata
function mr.slider(options) end

---A parameter's default: a boolean that `fire` sets and a transition uses up.
---@param options? mr.TriggerOptions
---@return userdata
function mr.trigger(options) end

---A number with a slider, kept in a file beside the script.
---@param name string
---@param options mr.SliderOptions
---@return number
function mr.tunable(name, options) end

---An immutable vector. With no arguments it is zero.
---@param x? number
---@param y? number
---@param z? number
---@return mr.Vector
function mr.vec3(x, y, z) end

---Seconds since the start; 0 during the first update.
---@return number
function mr.time() end

---Runs another script in this scene.
---@param path string
---@return any
function mr.load(path) end

---Poses distant characters less often. With no options it ends that.
---@param options? mr.LodOptions
function mr.lod(options) end

---Loads a sound or a line.
---@param path string|mr.LineOptions
---@param options? mr.LineOptions
---@return mr.Sound
function mr.sound(path, options) end

---Starts a function that can wait.
---@param name string
---@param body fun()
---@return mr.Handle
function mr.task(name, body) end

---Starts a task for each track.
---@param name string
---@param tracks table<string, fun(scene: mr.Cutscene)>
---@return mr.Handle
function mr.cutscene(name, tracks) end

---Waits to the nearest tick, and at least one. Only in a task or a test.
---@param seconds? number
function mr.wait(seconds) end

---Waits until the function returns true, and says whether it did in time.
---@param condition fun(): any
---@param timeout? number
---@return boolean
function mr.wait_until(condition, timeout) end

---Declares a test, which is a task in a fresh scene.
---@param name string
---@param options mr.TestOptions|fun()
---@param body? fun()
function mr.test(name, options, body) end

---Starts a check.
---@param value any
---@param label? string
---@return mr.Expect
function mr.expect(value, label) end

---Measures a character's motion from now on, in a test.
---@param character mr.Character
---@param options? mr.WatchOptions
---@return mr.Watch
function mr.watch(character, options) end

---What `mr.character` returns.
---@class mr.Character
---@field name string # Read-only.
---@field params table<string, any> # Its parameters, to read and write.
---@field position mr.Vector # In the world.
---@field yaw number # From +Z toward +X.
---@field velocity mr.Vector # It moves by this each tick, in world space.
---@field grounded boolean # Its height follows the ground.
---@field forward mr.Vector # The way that it faces. Read-only.
---@field clips string[] # What it can play. Read-only.
local Character = {}

---Adds a layer over those before it.
---@param name string
---@param options string|mr.Layer
function Character:layer(name, options) end

---Plays a clip above all layers.
---@param clip string
---@param options? mr.PlayOptions
---@return mr.Handle
function Character:play(clip, options) end

---Fades out what `play` started.
---@param options? mr.StopOptions
function Character:stop(options) end

---Jumps, with no events and no travel.
---@param seconds number
---@param layer? string
function Character:seek(seconds, layer) end

---Goes to a state by the fewest transitions.
---@param layer string
---@param state string
function Character:travel(layer, state) end

---Waits until the layer's fade or route is over.
---@param layer string
function Character:wait(layer) end

---Bends the root motion of a one-shot so that it ends on a mark.
---@param options mr.WarpOptions
function Character:warp(options) end

---Sets a trigger.
---@param trigger string
function Character:fire(trigger) end

---Holds a parameter against the script's writes.
---@param param string
---@param value any
function Character:pin(param, value) end

---Lets it go.
---@param param string
function Character:unpin(param) end

---Moves it, with no interpolation across the jump.
---@param position mr.Vector
---@param yaw? number
function Character:teleport(position, yaw) end

---Hears an event, or with "*" all of them.
---@param event string
---@param handler fun(event: mr.Event)
function Character:on(event, handler) end

---The active state, as in "move/run".
---@param layer string
---@return string
function Character:state(layer) end

---How far a layer has got.
---@param layer? string
---@return mr.Status
function Character:status(layer) end

---Whether a fade or a route is under way.
---@param layer string
---@return boolean
function Character:in_transition(layer) end

---Whether a clip's window is open.
---@param name string
---@return boolean
function Character:in_window(name) end

---Why a transition was or was not taken in the last tick.
---@param layer string
---@param from string
---@param to string
---@return mr.Why
function Character:why(layer, from, to) end

---A joint in the world, by name or role.
---@param name string
---@return mr.Joint
function Character:joint(name) end

---A morph's weight, with what a VRM's expressions add to it.
---@param name string
---@return number
function Character:morph(name) end

---Speaks, cutting off its last line.
---@param line string|mr.Sound|mr.SayOptions
---@param options? mr.SayOptions
---@return mr.Handle
function Character:say(line, options) end

---What its line asks of the mouth now.
---@return mr.Mouth
function Character:mouth() end

---Stops drawing meshes, or all below a joint.
---@param meshes string|string[]
function Character:hide(meshes) end

---Draws them again.
---@param meshes string|string[]
function Character:show(meshes) end

---Rides on another's joint.
---@param carrier mr.Character
---@param joint string
---@param options? mr.AttachOptions
function Character:attach(carrier, joint, options) end

---Stops riding.
function Character:detach() end

---Silences a layer or a modifier.
---@param name string
---@param muted? boolean
function Character:mute(name, muted) end

---Silences the other layers, or the other modifiers.
---@param name? string
function Character:solo(name) end

---Adds a sine to a joint, a chain or a morph.
---@param name string
---@param options mr.WaveOptions
function Character:wave(name, options) end

---Adds smooth wandering.
---@param name string
---@param options mr.NoiseOptions
function Character:noise(name, options) end

---Adds to a target by a curve of a bend or a value.
---@param name string
---@param options mr.DrivenOptions
function Character:driven(name, options) end

---Swings a line of joints.
---@param name string
---@param options mr.SpringOptions
function Character:spring(name, options) end

---Lets a joint lag behind its place.
---@param name string
---@param options mr.JiggleOptions
function Character:jiggle(name, options) end

---Plants the feet and fits them to the ground.
---@param name string
---@param options? mr.FeetOptions
function Character:feet(name, options) end

---Reaches for a target.
---@param name string
---@param options mr.IkOptions
function Character:ik(name, options) end

---Turns spine, head and eyes to a target.
---@param name string
---@param options mr.LookOptions
function Character:look_at(name, options) end

---Fits a ragdoll. With no name, gets it again.
---@param name? string
---@param options? mr.RagdollOptions
---@return mr.Ragdoll
function Character:ragdoll(name, options) end

---Moves the mouth to what it says.
---@param name string
---@param options? mr.LipsyncOptions
function Character:lipsync(name, options) end

---Shows feelings on the face.
---@param name string
---@param options mr.EmotionOptions
function Character:emotion(name, options) end

---Blinks at uneven times.
---@param name string
---@param options? mr.BlinkOptions
function Character:blink(name, options) end

---Darts the eyes.
---@param name string
---@param options? mr.GlanceOptions
function Character:glance(name, options) end

---Moves the head and brows with speech.
---@param name string
---@param options? mr.NodOptions
function Character:nod(name, options) end

---Moves its vertices by a WGSL file.
---@param name string
---@param options mr.EffectOptions
function Character:effect(name, options) end

---Changes the pose in Lua.
---@param name string
---@param options mr.LuaModifierOptions
function Character:modifier(name, options) end

---What `mr.vec3` returns. It takes `+`, `-`, `*`, `/` and `==`.
---@class mr.Vector
---@operator add(mr.Vector): mr.Vector
---@operator sub(mr.Vector): mr.Vector
---@operator mul(mr.Vector|number): mr.Vector
---@operator div(mr.Vector|number): mr.Vector
---@operator unm: mr.Vector
---@field x number # To the left of one who faces +Z.
---@field y number # Up.
---@field z number # Ahead.
local Vector = {}

---Its size.
---@return number
function Vector:length() end

---Of length 1, or zero.
---@return mr.Vector
function Vector:normalized() end

---To another point.
---@param other mr.Vector
---@return number
function Vector:distance(other) end

---The dot product.
---@param other mr.Vector
---@return number
function Vector:dot(other) end

---The cross product.
---@param other mr.Vector
---@return mr.Vector
function Vector:cross(other) end

---Part of the way to another.
---@param other mr.Vector
---@param share number
---@return mr.Vector
function Vector:lerp(other, share) end

---Turned about an axis.
---@param axis mr.Axis
---@param degrees number
---@return mr.Vector
function Vector:rotated(axis, degrees) end

---A quaternion. It takes `*` by a rotation or a vector.
---@class mr.Rotation
---@operator mul(mr.Vector): mr.Vector
---@operator mul(mr.Rotation): mr.Rotation
---@field x number
---@field y number
---@field z number
---@field w number
local Rotation = {}

---The opposite turn.
---@return mr.Rotation
function Rotation:inverse() end

---Degrees from another, or from no turn.
---@param other? mr.Rotation
---@return number
function Rotation:angle(other) end

---Something that was started.
---@class mr.Handle
---@field id integer # As in an event's `playback`.
---@field playing boolean # It has not ended.
---@field reason? mr.Reason # Once it has.
local Handle = {}

---Waits until it ends.
---@return mr.Reason
function Handle:wait() end

---Ends it.
function Handle:stop() end

---What `mr.sound` returns.
---@class mr.Sound
---@field playing boolean # It is played or said.
---@field time number # Seconds into it.
---@field duration number # Seconds.
---@field amplitude number # The mouth curve, from 0 to 1.
---@field placeholder boolean # It has words and no recording.
local Sound = {}

---Plays it.
---@param options? mr.VolumeOptions
---@return mr.Handle
function Sound:play(options) end

---Stops it.
function Sound:stop() end

---What a Lua modifier is handed.
---@class mr.Pose
local Pose = {}

---Turns a joint, and all below it.
---@param joint string
---@param axis mr.Axis
---@param degrees number
function Pose:rotate(joint, axis, degrees) end

---Moves it along an axis, or by a vector alone.
---@param joint string
---@param way mr.Axis
---@param metres? number
function Pose:translate(joint, way, metres) end

---Scales it along an axis, or by a factor alone.
---@param joint string
---@param axis mr.Axis|number
---@param factor? number
function Pose:scale(joint, axis, factor) end

---Reads a morph.
---@param name string
---@return number
function Pose:morph(name) end

---Sets a morph.
---@param name string
---@param weight number
function Pose:set_morph(name, weight) end

---A joint in the world, as the pose stands now.
---@param name string
---@return mr.Joint
function Pose:joint(name) end

---What `hero:ragdoll` returns.
---@class mr.Ragdoll
---@field state "animated"|"reacting"|"partial"|"limp"|"recovering" # What moves it.
---@field asleep boolean # It is limp and at rest.
---@field facing "up"|"down" # Where the front of the hips points.
---@field center mr.Vector # Its centre of mass.
---@field velocity mr.Vector # Of that.
---@field parts table<string, mr.RagdollPart> # By name.
local Ragdoll = {}

---Strikes it, in newton seconds.
---@param part string
---@param impulse mr.Vector
function Ragdoll:hit(part, impulse) end

---Lets the body go, or a part of it.
---@param options? mr.LimpOptions
function Ragdoll:limp(options) end

---Pulls a part to a point, or to another's joint.
---@param part string
---@param holder mr.Vector|mr.Character
---@param joint? string
function Ragdoll:hold(part, holder, joint) end

---Ends one hold, or all.
---@param part? string
function Ragdoll:release(part) end

---Blends back into the clips.
---@param options? mr.RecoverOptions
function Ragdoll:recover(options) end

---`mr.input`.
---@class mr.Input
local Input = {}

---Whether it is held.
---@param key mr.Key
---@return boolean
function Input.down(key) end

---Whether it went down in this tick.
---@param key mr.Key
---@return boolean
function Input.pressed(key) end

---Whether it came up in this tick.
---@param key mr.Key
---@return boolean
function Input.released(key) end

----1, 0 or 1.
---@param minus mr.Key
---@param plus mr.Key
---@return integer
function Input.axis(minus, plus) end

---A stick, a trigger or the pointer, such as "left_x".
---@param axis string
---@return number
function Input.value(axis) end

---Moves one from the next tick on.
---@param axis string
---@param value number
function Input.set(axis, value) end

---Holds a key from the next tick on.
---@param key mr.Key
function Input.hold(key) end

---Lets it go.
---@param key mr.Key
function Input.release(key) end

---Taps it.
---@param key mr.Key
function Input.press(key) end

---`mr.draw`. A colour is a name or "#rrggbb".
---@class mr.Draw
local Draw = {}

---Draws a line.
---@param from mr.Vector
---@param to mr.Vector
---@param color? string
function Draw.line(from, to, color) end

---Draws a point.
---@param at mr.Vector
---@param color? string
function Draw.point(at, color) end

---`mr.ground`.
---@class mr.Ground
local Ground = {}

---Names the endless floor's surface.
---@param surface string
function Ground.floor(surface) end

---Adds a box.
---@param options mr.BoxOptions
function Ground.box(options) end

---Adds a plane.
---@param options mr.PlaneOptions
function Ground.plane(options) end

---Adds a ramp that rises toward +Z.
---@param options mr.RampOptions
function Ground.ramp(options) end

---Adds stairs that rise toward +Z.
---@param options mr.StairsOptions
function Ground.stairs(options) end

---Adds a height field.
---@param options mr.HeightfieldOptions
function Ground.heightfield(options) end

---Adds triangles.
---@param options mr.MeshOptions
function Ground.mesh(options) end

---The height of the highest thing there.
---@param x number
---@param z number
---@return number
function Ground.height(x, z) end

---The first thing hit.
---@param origin mr.Vector
---@param direction mr.Axis
---@param length? number
---@return mr.Hit?
function Ground.ray(origin, direction, length) end

---`mr.camera`.
---@class mr.Camera
local Camera = {}

---Jumps to a shot.
---@param shot mr.Shot
---@return mr.Handle
function Camera.cut(shot) end

---Goes to a shot.
---@param shot mr.MovingShot
---@return mr.Handle
function Camera.move(shot) end

---Leaves the camera to the viewer.
function Camera.release() end

---What a track is handed.
---@class mr.Cutscene
local Cutscene = {}

---Waits until that long after the cutscene began.
---@param seconds number
function Cutscene:at(seconds) end

---Gives a cue.
---@param name string
function Cutscene:cue(name) end

---Waits until a track has given it.
---@param name string
function Cutscene:wait(name) end

---What `mr.watch` returns.
---@class mr.Watch
---@field slide number # Metres that planted feet have moved, in all.
---@field sink number # Metres below the ground, at the deepest.
---@field pops { joint: string, time: number, size: number }[] # Jumps in the pose.

---What `mr.expect` returns. Each method fails the test unless it holds.
---@class mr.Expect
local Expect = {}

---It is the same. Tables are compared by content.
---@param other any
function Expect:equals(other) end

---It is not.
---@param other any
function Expect:differs(other) end

---It is within the tolerance, by default 1e-6.
---@param other number|mr.Vector
---@param tolerance? number
function Expect:near(other, tolerance) end

---It is more.
---@param limit number
function Expect:above(limit) end

---It is less.
---@param limit number
function Expect:below(limit) end

---A string has that text, or a table that item.
---@param part any
function Expect:contains(part) end

---A function raises an error with those words.
---@param words? string
function Expect:fails(words) end

---A character comes to the state in time.
---@param layer string
---@param state string
---@param seconds number
function Expect:reaches(layer, state, seconds) end

---A watch's feet slid no more.
---@param metres number
function Expect:slides_under(metres) end

---It sank no more.
---@param metres number
function Expect:sinks_under(metres) end

---Its pose never jumped.
---@param options? mr.PopOptions
function Expect:never_pops(options) end

---The character is on the ground, upright and in one piece.
function Expect:stands() end

---No joint passed the watch's limits by more.
---@param degrees? number
function Expect:stays_within_limits(degrees) end

---The layer was in just these states, in order.
---@param layer string
---@param states string[]
function Expect:states(layer, states) end

---These events came in just this order.
---@param names string[]
---@param options? mr.EventsOptions
function Expect:events(names, options) end

---Its joints follow a golden trace.
---@param file string
---@param options? mr.GoldenOptions
function Expect:matches(file, options) end

---What `mr.model` returns.
---@class mr.Model

---In the world.
---@class mr.Joint
---@field position mr.Vector
---@field rotation mr.Rotation

---What a handler is given. Which fields it has depends on its name.
---@class mr.Event
---@field name string
---@field time number # Exact, within the tick.
---@field layer string
---@field clip string
---@field weight number # The clip's share of the pose.
---@field playback integer # The `id` of its handle.
---@field edge? "open"|"close" # For a window.
---@field reason? mr.Reason # As a window closes or a playback ends.
---@field foot string # For `footstep`.
---@field surface string # For `footstep` and `crash`.
---@field state string # For `state_enter` and `state_exit`.
---@field trigger string # For `trigger_expired`.
---@field part string # For `crash`.
---@field speed number # For `crash`.
---@field position mr.Vector # For `crash`.

---What `hero:status` returns.
---@class mr.Status
---@field weight number
---@field state_time number
---@field phase number
---@field finished boolean
---@field clips { name: string, weight: number, phase: number }[] # Those that show.

---What `hero:why` returns.
---@class mr.Why
---@field fired boolean # It was taken.
---@field reason string # One word, such as "condition" or "window".
---@field condition string # As it was written.
---@field values table<string, any> # What that read.
---@field text string # All of it in words.
---@field all mr.Why[] # One for each transition between the two states.

---What `hero:mouth` returns.
---@class mr.Mouth
---@field viseme string
---@field phoneme? string
---@field open number # From 0 to 1.

---What a ray returns.
---@class mr.Hit
---@field point mr.Vector
---@field normal mr.Vector
---@field distance number
---@field surface string

---One capsule of a ragdoll.
---@class mr.RagdollPart
---@field position mr.Vector
---@field velocity mr.Vector
---@field radius number
---@field length number
---@field mass number

-- Tables of options

---For `mr.character`.
---@class mr.CharacterOptions
---@field model? string|mr.Model # By default the bundled character.
---@field clips? string|table<string|integer, string|mr.ClipEntry> # Clips to add, rename or annotate.
---@field params? table<string, any> # Parameters, with their defaults.
---@field position? mr.Vector # Where it starts.
---@field yaw? number # From +Z toward +X.
---@field velocity? mr.Vector # In world space.
---@field scale? number # A factor.
---@field height? number # Metres to fit, in place of `scale`.
---@field root_motion? boolean|string # Clips move the character. A string names the joint.
---@field humanoid? mr.Corrections # Corrects what was guessed about its rig.
---@field hide? string|string[] # Meshes that are not drawn.
---@field skinning? "rigid"|"linear"|"dual_quaternion" # By default as authored.
---@field springs? boolean # A VRM's own springs swing, unless false.
---@field grounded? boolean # Its height follows the ground.

---For `humanoid`. Any other key is a role, with its joint's name or `false` for none.
---@class mr.Corrections
---@field up? "x"|"y"|"z"|"-x"|"-y"|"-z" # The file's up axis.
---@field facing? "x"|"y"|"z"|"-x"|"-y"|"-z" # The way that it faces, as stored.
---@field floor? number # Where the floor is along the up axis, in the model's units.
---@field center? boolean # Whether a body that is stored away from the origin is brought to it.
---@field rest? "nodes"|"bind"|"clips" # Where its rest pose comes from.
---@field parents? table<string, string|false>|false # Joints' parents in the body; `false` keeps the file's.

---For `mr.slider` and `mr.tunable`.
---@class mr.SliderOptions
---@field default? number
---@field min? number # By default 0.
---@field max number

---For `mr.trigger`.
---@class mr.TriggerOptions
---@field buffer? number # Seconds that it waits to be used.

---For `mr.lod`.
---@class mr.LodOptions
---@field around mr.Character|mr.Vector
---@field distance? number # Each time this far away adds a tick between poses; 15 by default.
---@field slowest? integer # The most ticks between poses; 4 by default.

---How a clip is played. Times are in the clip as authored.
---@class mr.ClipOptions
---@field loop? boolean|"ping_pong" # By default true.
---@field speed? mr.Value # Below 0 runs backwards.
---@field start? mr.Value # Seconds into it, read on entry.
---@field reverse? boolean # Plays from the end.
---@field range? number[] # Plays only from one time to another.
---@field frames? number[] # The same, in source frames.
---@field trim? boolean # Takes off the time before the first key.
---@field fps? number # The rate that source frames count in.
---@field stepped? number # Holds each pose at this many frames a second.
---@field mirror? boolean # Swaps left and right.
---@field in_place? boolean # Drops its travel.
---@field vertical_root_motion? boolean # Its rise and fall move the character too.
---@field events? mr.ClipEvent[] # Instants and windows.
---@field markers? mr.Marker[] # Replaces the measured sync markers.
---@field contacts? mr.Contact[] # Replaces the measured foot contacts.
---@field ground_speed? number # Replaces the measured speed.
---@field match_speed? boolean|mr.Value # Fits playback to the character's speed, or to the one given.

---One of a character's `clips`.
---@class mr.ClipEntry: mr.ClipOptions
---@field file? string # A file or a folder.
---@field name? string # The clip's name there, or in the model.
---@field humanoid? mr.Corrections # Corrects what was guessed about that file's rig.
---@field retarget? boolean # Overrules whether it is retargeted.
---@field yaw? number # Degrees to turn it by.
---@field tracks? mr.Track[] # Keys written in Lua.
---@field length? number # Their seconds; by default to the last key.

---What is moved: a joint or a morph.
---@class mr.Target
---@field joint? string
---@field morph? string
---@field channel? "rotation"|"translation"|"scale" # By default the rotation.
---@field axis? mr.Axis

---Part of a clip written in Lua.
---@class mr.Track: mr.Target
---@field keys table[] # Each is `{ seconds, value }`, perhaps with an `ease`.
---@field ease? mr.Ease|"step"

---An instant or a window.
---@class mr.ClipEvent
---@field name string
---@field at? number # An instant's seconds.
---@field frame? number # Or its frame.
---@field from? number # A window's start.
---@field to? number # Its end.
---@field frames? number[] # Or both, in frames.

---A place at which clips keep step.
---@class mr.Marker
---@field name string
---@field at? number
---@field frame? number

---While a foot is down.
---@class mr.Contact
---@field foot string
---@field from? number
---@field to? number
---@field frames? number[]

---A clip, a blend space, a state machine, or with no fields nothing.
---@class mr.Motion: mr.ClipOptions
---@field clip? string # Makes it a clip.
---@field blend? mr.Value|mr.Value[] # Makes it a blend space along one value or two.
---@field points? mr.BlendPoint[]
---@field mode? "freeform"|"directional" # For two values.
---@field damping? number # The half-life with which the values are followed.
---@field sync? boolean # Keeps the points in step, unless false.
---@field states? table<string, string|mr.State> # Makes it a state machine.
---@field entry? string # The state to start in.
---@field transitions? mr.Transition[] # The first that holds wins.
---@field resume? boolean # It is entered in the state that it was left in.

---One of a blend space's.
---@class mr.BlendPoint: mr.Motion
---@field at number|number[]

---One of a machine's.
---@class mr.State: mr.Motion
---@field on_enter? fun(event: mr.Event)
---@field on_exit? fun(event: mr.Event)

---For `hero:layer`.
---@class mr.Layer: mr.Motion
---@field weight? mr.Value # From 0 to 1, or to 10 if additive.
---@field mask? string|table # Joints and all below them, graded weights, `morphs` or `keyed`.
---@field space? "local"|"model" # In which rotations are blended.
---@field additive? "rest"|"first_frame"|mr.Reference # Adds its difference from this pose.
---@field root_motion? boolean # Its travel moves the character; by default the bottom layer's does.

---One pose of a clip.
---@class mr.Reference
---@field clip string
---@field time? number

---From one motion to the next.
---@class mr.Fade
---@field duration? number # By default 0.2.
---@field method? "crossfade"|"inertial"
---@field ease? mr.Ease

---A fade, and where the new motion starts.
---@class mr.Entrance: mr.Fade
---@field sync? boolean # At the old one's place in its cycle.
---@field match_pose? boolean # At the frame most like the old pose.

---One of a machine's.
---@class mr.Transition: mr.Entrance
---@field from string|string[] # States, or "*" for all but `to`.
---@field to string
---@field when? mr.Condition
---@field reenter? boolean # "*" includes `to`.
---@field exit_time? number # Seconds that the state must have lasted.
---@field marker? string|boolean # Waits for this marker, or for any.
---@field during? string # Holds only while this window is open.
---@field interruptible? boolean # With false, the fade must end before the next begins.

---For `hero:play`.
---@class mr.PlayOptions: mr.ClipOptions, mr.Entrance
---@field layer? string # Plays over that layer, through its mask.
---@field restart? boolean # Starts again a clip that is still playing.

---For `hero:stop`.
---@class mr.StopOptions: mr.Fade
---@field layer? string

---For `hero:warp`.
---@class mr.WarpOptions
---@field position? mr.Vector # Where it lands.
---@field yaw? number
---@field by? number # Seconds into the clip at which it is there.
---@field weight? mr.Value

---For `hero:attach`.
---@class mr.AttachOptions
---@field position? mr.Vector # Along the joint's own axes.
---@field rotation? mr.Vector # Degrees about X, then Y, then Z.

---What every modifier takes.
---@class mr.Modifier
---@field weight? mr.Value # From 0 to 1.

---For `hero:modifier`.
---@class mr.LuaModifierOptions: mr.Modifier
---@field apply fun(pose: mr.Pose, dt: number) # Runs each tick.

---What waves and noise take.
---@class mr.Swing: mr.Modifier, mr.Target
---@field amplitude mr.Value # In the target's unit.
---@field frequency? mr.Value # Cycles a second; 1 by default.
---@field offset? mr.Value # What it swings around.
---@field chain? boolean|string # All joints below, or those down to this one.
---@field lag? mr.Value # Cycles by which each follows its parent.
---@field falloff? mr.Value # Each one's amplitude over its parent's.

---For `hero:wave`.
---@class mr.WaveOptions: mr.Swing
---@field phase? mr.Value # Cycles added to the phase.
---@field shape? "sin"|"cos"
---@field damping? number # The half-life with which the amplitude is followed.

---For `hero:noise`.
---@class mr.NoiseOptions: mr.Swing
---@field octaves? integer # Up to 8.
---@field seed? number

---For `hero:driven`.
---@class mr.DrivenOptions: mr.Modifier, mr.Target
---@field bend? string # The joint whose bend is read.
---@field about? mr.Axis # Reads its signed turn about this.
---@field value? mr.Value # Read in place of `bend`.
---@field keys number[][] # Pairs of a reading and what to add.
---@field ease? "linear"|"smooth"

---For `hero:spring`.
---@class mr.SpringOptions: mr.Modifier
---@field from string # The first joint that turns.
---@field to? string # The last.
---@field tip? mr.Vector # Where the last bone ends.
---@field frequency? mr.Value # Cycles a second; 2 by default.
---@field damping? mr.Value # The ratio; 0.3 by default.
---@field gravity? mr.Value # Metres a second squared, down.
---@field wind? mr.Vector|mr.Value[] # A push in the same unit.
---@field drag? mr.Value # The rate at which still air slows it.
---@field limit? mr.Value # Degrees that each joint may turn.
---@field radius? number # Of each bone's end, against colliders.
---@field colliders? mr.Collider[]
---@field ground? boolean # It rests on the ground; by default, for a humanoid.

---A sphere or a capsule that moves with a joint.
---@class mr.Collider
---@field joint string
---@field radius number
---@field offset? mr.Vector # Its centre.
---@field to? mr.Vector|string # Its other end.

---For `hero:jiggle`.
---@class mr.JiggleOptions: mr.Modifier
---@field joint string
---@field frequency? mr.Value # 3 by default.
---@field damping? mr.Value # 0.3 by default.
---@field amount? mr.Value # Multiplies the lag.
---@field limit? number # The farthest that it goes.
---@field axis? mr.Axis # The only direction that counts.
---@field morph? string # Takes the lag in place of the joint.

---For `hero:feet`.
---@class mr.FeetOptions: mr.Modifier
---@field lock? mr.Condition # While false, feet only follow the ground.
---@field stride? boolean # Strides stretch, unless false.
---@field tolerance? number # How far a standing foot may be out of place.
---@field lift? number # How high a correcting step rises.
---@field drop? number # How far the pelvis may sink.

---A joint as a target.
---@class mr.JointGoal
---@field character? mr.Character # By default its own.
---@field joint? string # By default the character's position.
---@field offset? mr.Point # Along the character's axes at rest.

---A limit about one axis, in degrees.
---@class mr.Hinge
---@field axis mr.Axis
---@field min? number
---@field max? number

---For `hero:ik`.
---@class mr.IkOptions: mr.Modifier
---@field to string # The joint that reaches.
---@field from? string # The first that turns.
---@field target mr.Goal
---@field pole? mr.Goal # What the elbow or knee points at.
---@field swivel? number # The most degrees a second at which it circles; 240 by default.
---@field soft? number # The share of its length over which it eases into being straight.
---@field keep_rotation? boolean # The end stays turned as animated.
---@field limit? mr.Limit # For every joint.
---@field limits? table<string, mr.Limit> # By joint.

---For `hero:look_at`.
---@class mr.LookOptions: mr.Modifier
---@field target mr.Goal
---@field joints? table<string, number> # Each one's share of the turn.
---@field axis? mr.Axis # What is aimed; "z" by default.
---@field yaw? number # The most degrees to either side; 100 by default.
---@field pitch? number # The most up or down; 55 by default.
---@field eyes? number # The most degrees that eyes turn; a VRM's own ranges, or else 20.
---@field damping? number # The half-life with which it follows; 0.08 by default.

---For `hero:ragdoll`.
---@class mr.RagdollOptions: mr.Modifier
---@field mass? number # Kilograms; 70 by default.
---@field topple? number # The impulse from which a hit is a fall.
---@field recovery? number # Seconds that a reaction lasts.
---@field friction? number
---@field damping? number # Lower is floppier.
---@field crash_speed? number # The least speed of a `crash` event.
---@field solid? boolean # It pushes other ragdolls while it is animated.
---@field parts? table<string, mr.PartOptions> # Corrections by part.

---A correction to one part of a ragdoll.
---@class mr.PartOptions
---@field radius? number
---@field length? number
---@field offset? mr.Vector
---@field mass? number
---@field bend? number[] # A hinge's least and most degrees.
---@field swing? number # Degrees from the middle of its range.
---@field twist? number # Degrees of roll either way.

---For `body:limp`.
---@class mr.LimpOptions
---@field from? string # Only this part, and all that hang from it.
---@field strength? number # How much the muscles still pull, from 0 to 1.

---For `body:recover`.
---@class mr.RecoverOptions
---@field duration? number # 0.4 by default.

---For `hero:effect`.
---@class mr.EffectOptions: mr.Modifier
---@field file string # A WGSL file.
---@field uniforms? table<string, mr.Value|mr.Vector|mr.Value[]>
---@field reach? number # The farthest that a vertex moves.

---For `sound:play`.
---@class mr.VolumeOptions
---@field volume? number # From 0 to 4.

---For `mr.sound`.
---@class mr.LineOptions
---@field text? string # The words.
---@field transcript? string # A file with them.
---@field cues? string|table[] # A cue file, or a list of `{ start, end, viseme }`.
---@field fps? number # For a Moho cue file; 24 by default.

---For `hero:say`.
---@class mr.SayOptions: mr.LineOptions, mr.VolumeOptions

---One target of a face's shape.
---@class mr.PostureItem: mr.Target
---@field amount number

---For `hero:lipsync`. A joint or a morph is the one thing that opens.
---@class mr.LipsyncOptions: mr.Modifier, mr.Target
---@field mode? "amplitude"|"visemes" # By default the amplitude.
---@field amount? number # A fully open mouth.
---@field look_ahead? number # Seconds by which it runs early.
---@field gain? number # For the amplitude: a fixed factor on the samples.
---@field attack? number # Seconds in which it opens.
---@field release? number # Seconds in which it closes.
---@field face? "oculus"|"arkit"|"vowels"|"jaw" # For visemes: which of the model's morphs are used.
---@field shapes? table<string, mr.Posture> # By viseme.
---@field phonemes? table<string, mr.Posture> # By phoneme.
---@field pictures? table<string, string> # Meshes by viseme, for a flat face.
---@field emotion? number # The share of other mouth morphs that stays; 0.7 by default.
---@field yields? string[] # The morphs that give way.

---For `hero:emotion`. It also takes a value for each of its own `shapes`.
---@class mr.EmotionOptions: mr.Modifier
---@field happy? mr.Value
---@field sad? mr.Value
---@field angry? mr.Value
---@field surprised? mr.Value
---@field shapes? table<string, mr.Posture> # Your own feelings.
---@field damping? number # The half-life with which each is followed; 0.1 by default.

---For `hero:blink`.
---@class mr.BlinkOptions: mr.Modifier
---@field every? mr.Value # Seconds, on average; 3.5 by default.
---@field duration? number # 0.2 by default.
---@field shape? mr.Posture # What shuts the eyes.
---@field seed? number

---For `hero:glance`.
---@class mr.GlanceOptions: mr.Modifier
---@field amount? mr.Value # Degrees; 4 by default.
---@field every? mr.Value # Seconds; 1.2 by default.
---@field seed? number

---For `hero:nod`.
---@class mr.NodOptions: mr.Modifier
---@field amount? mr.Value # Degrees; 3 by default.
---@field brows? number # 0.4 by default.
---@field joint? string # By default the head.
---@field seed? number

---For `mr.camera.cut`. A position, target or fov that is left out stays as in the last shot.
---@class mr.Shot
---@field position? mr.Vector|mr.JointGoal
---@field target? mr.Vector|mr.JointGoal
---@field fov? number # Degrees from the top of the picture to its bottom.
---@field damping? number # The half-life with which a character is followed; 0.3 by default.

---For `mr.camera.move`.
---@class mr.MovingShot: mr.Shot
---@field duration number
---@field ease? mr.Ease

---What every piece of ground takes.
---@class mr.Piece
---@field position? mr.Vector
---@field yaw? number
---@field surface? string # What footsteps and rays report.
---@field color? string

---For `mr.ground.box`.
---@class mr.BoxOptions: mr.Piece
---@field size number[]|mr.Vector # Width, height and length.

---For `mr.ground.plane`.
---@class mr.PlaneOptions: mr.Piece
---@field size number[] # Width and length.
---@field angle? number

---For `mr.ground.ramp`.
---@class mr.RampOptions: mr.Piece
---@field length number
---@field angle? number
---@field height? number # In place of `angle`.
---@field width? number # 2 by default.

---For `mr.ground.stairs`.
---@class mr.StairsOptions: mr.Piece
---@field steps integer
---@field rise? number # 0.15 by default.
---@field run? number # 0.32 by default.
---@field width? number # 2 by default.

---For `mr.ground.heightfield`.
---@class mr.HeightfieldOptions: mr.Piece
---@field size number[] # Width and length.
---@field heights number[][]|(fun(x: number, z: number): number) # Rows from -Z to +Z, or a function.
---@field cells? integer # Along a side, for a function; 64 by default.

---For `mr.ground.mesh`.
---@class mr.MeshOptions: mr.Piece
---@field vertices? mr.Vector[]
---@field triangles? integer[][] # Three vertex numbers each, from 1.
---@field model? string # A file, in place of those.
---@field scale? number

---For `mr.model`. Positions are from the model's origin, at rest.
---@class mr.ModelOptions
---@field joints mr.JointOptions[] # Parents first.
---@field shapes? mr.ShapeOptions[]

---One joint of a built model.
---@class mr.JointOptions
---@field name string
---@field parent? string
---@field position? mr.Vector # By default its parent's.

---One shape of a built model.
---@class mr.ShapeOptions
---@field shape "box"|"sphere"|"capsule"|"cylinder"|"cone"|"picture"
---@field name? string # What `hide` calls it.
---@field color? string
---@field joint? string # What carries it.
---@field joints? string[] # What it bends with.
---@field envelope? number # A larger one bends more softly.
---@field position? mr.Vector|string # Of a box, a sphere or a picture.
---@field rotation? mr.Vector # Likewise, in degrees.
---@field size? number|mr.Vector # Of a box.
---@field radius? number|number[]|mr.Vector
---@field from? mr.Vector|string # One end of a capsule, a cylinder or a cone.
---@field to? mr.Vector|string # The other.
---@field file? string # Of a picture.
---@field width? number # Of a picture.

---For `mr.test`.
---@class mr.TestOptions
---@field rate? number # Ticks a second.
---@field seed? integer # Of `math.random`.
---@field input? string # A recording to play.
---@field random? mr.RandomOptions # Random input in its place.
---@field timeout? number # Seconds by the clock.

---Many runs of one test, each with other input.
---@class mr.RandomOptions
---@field runs? integer # 100 by default.
---@field seconds number # For which keys are worked.
---@field keys? mr.Key[]
---@field axes? string[]
---@field seed? integer

---For `mr.watch`.
---@class mr.WatchOptions
---@field limits? table<string, mr.Limit> # For `stays_within_limits`.

---For `never_pops`.
---@class mr.PopOptions
---@field except? (string|number|number[])[] # States, clips, times and spans that are excused.

---For `events`.
---@class mr.EventsOptions
---@field among? string[] # More names that count.
---@field loose? boolean # Others may come between.

---For `matches`.
---@class mr.GoldenOptions
---@field tolerance? number # Metres; 0.001 by default.
---@field joints? string[]

return mr
