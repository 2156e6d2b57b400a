# What a game relies on: colliders, signals, properties, audio, reloads, and going on after a fault.
extends "check.gd"

const FILE := "res://game.lua"
const SCRIPT := """local mr = require "moonrig"
local hero = mr.character("hero", { controller = {}, params = { smile = mr.slider { max = 2 }, talk = false } })
hero:layer("body", { gaits = { "idle", "walk", "run" } })
hero:feet("feet", {})
local follower = mr.character("follower", { scale = 0.5 })
follower:layer("body", { gaits = { "idle", "walk", "run" } })
function mr.update()
  if hero.params.talk then
    hero.params.talk = false
    hero:say("assets/hello.ogg")
  end
end
"""

var faults: Array[String] = []


func run() -> bool:
	var slope := add_slope()
	var scene := add_scene(FILE)
	scene.failed.connect(faults.append)
	var body := CharacterBody3D.new()
	var capsule := CollisionShape3D.new()
	capsule.shape = CapsuleShape3D.new()
	capsule.position.y = 1
	body.add_child(capsule)
	body.add_child(HERO.instantiate())
	body.position = Vector3(1, 2.05, 0)
	var hero := add_character(scene, body, {"params/smile": 1.5})
	DirAccess.remove_absolute(FILE)
	await ticks(3)
	expect_fault("game.lua: no such file")
	save(FILE, SCRIPT)
	await ticks(70)

	var smile: Dictionary = hero.get_property_list().filter(func(one): return one.name == "params/smile").front()
	expect(smile.hint_string.begins_with("0,2") and hero.get("params/smile") == 1.5, smile)
	var steps: Array[String] = []
	# A handler may call back into either node.
	hero.footstep.connect(func(_foot, surface): steps.append(surface); scene.set_key("w", hero.is_airborne()))
	hero.steer(Vector3(0, 0, 1.4))
	await ticks(150)
	hero.steer(Vector3.ZERO)
	await ticks(90)
	expect(steps.size() > 3 and steps.all(func(surface): return surface == "gravel"), steps)
	expect(body.position.z > 3 and absf(slope.distance_to(body.position)) < 0.03, body.position)
	for toes in ["left_toes", "right_toes"]:
		expect(absf(slope.distance_to(bone_position(body, toes)) - 0.025) < 0.025, toes + " is off the slope")

	hero.set("params/talk", true)
	await ticks(2)
	expect((first(body, "AudioStreamPlayer3D") as AudioStreamPlayer3D).playing, "the line is not playing")
	body.position = Vector3(5, 2, 0)
	await ticks(300)
	expect(absf(body.position.x - 5) < 0.01 and body.find_children("*", "AudioStreamPlayer3D", true, false).is_empty(), "after the line")

	save(FILE, SCRIPT + "local = 1")
	await ticks(20)
	expect_fault("game.lua:13")
	save(FILE, SCRIPT.replace("talk = false }", "talk = false, added = 3 }"))
	await scene.reloaded
	expect(hero.get_param("added") == 3 and hero.get_param("smile") == 1.5 and absf(body.position.x - 5) < 0.01, "after the save")

	await check_follower(scene)
	var stranger := Skeleton3D.new()
	stranger.add_bone("tail")
	add_character(scene, stranger, {character = "follower"})
	await ticks(3)
	expect_fault("the skeleton does not match the model of 'follower'")
	stranger.free()
	add_character(scene, HERO.instantiate())
	await ticks(3)
	expect_fault("another node drives 'hero' already")
	await ticks(3)
	expect(faults.is_empty(), faults)
	return true


# The game moves this body. Its model is turned round, and its bones have other names.
func check_follower(scene: MoonrigScene) -> void:
	var body := Node3D.new()
	var model: Node3D = HERO.instantiate()
	var skeleton: Skeleton3D = first(model, "Skeleton3D")
	for bone in skeleton.get_bone_count():
		skeleton.set_bone_name(bone, skeleton.get_bone_name(bone).to_pascal_case())
	for mesh in model.find_children("*", "MeshInstance3D"):
		mesh.free()
	model.rotation.y = PI
	body.add_child(model)
	var follower := add_character(scene, body, {character = "follower", moves_body = false})
	for tick in 90:
		body.position.z += 0.7 / 60
		await ticks(1)
	expect(follower.get_velocity().distance_to(Vector3(0, 0, 0.7)) < 0.001, follower.get_velocity())
	var hips := bone_position(body, "Hips") - body.position
	expect(hips.distance_to(Vector3(0, 0.45, 0)) < 0.05 and bone_position(body, "LeftHand").x > 0, hips)
	body.free()


func add_slope() -> Plane:
	var slope := StaticBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = Vector3(40, 1, 40)
	shape.position.y = -0.5
	slope.add_child(shape)
	slope.position.y = 2
	slope.rotation.x = -0.2
	slope.set_meta("surface", "gravel")
	add_child(slope)
	return Plane(slope.basis.y, slope.position)


func expect_fault(words: String) -> void:
	expect(faults.size() == 1 and words in faults[0], faults)
	faults.clear()
