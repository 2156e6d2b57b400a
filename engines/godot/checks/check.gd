# What the checks share. One overrides `run`, and Godot's exit status says whether it got to its end with no failure.
extends Node3D

const HERO := preload("res://assets/hero.glb")

var has_failed := false


func _ready() -> void:
	var has_finished: bool = await run()
	get_tree().quit(0 if has_finished and not has_failed else 1)


func run() -> bool:
	await ticks(1)
	return false


func expect(is_true: bool, what: Variant) -> void:
	if not is_true:
		has_failed = true
		printerr("FAILED: ", what)


func ticks(count: int) -> void:
	for tick in count:
		await get_tree().physics_frame


func add_scene(file: String, settings := {}) -> MoonrigScene:
	var scene := MoonrigScene.new()
	scene.file = file
	for setting: String in settings:
		scene.set(setting, settings[setting])
	add_child(scene)
	return scene


func add_character(scene: MoonrigScene, body: Node3D, settings := {}) -> MoonrigCharacter:
	var character := MoonrigCharacter.new()
	character.scene = scene
	for setting: String in settings:
		character.set(setting, settings[setting])
	body.add_child(character)
	add_child(body)
	return character


func first(node: Node, type: String) -> Node:
	return node.find_children("*", type, true, false).front()


func bone_position(body: Node3D, bone: String) -> Vector3:
	var skeleton: Skeleton3D = first(body, "Skeleton3D")
	return skeleton.global_transform * skeleton.get_bone_global_pose(skeleton.find_bone(bone)).origin


func save(path: String, text: String) -> void:
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
