# The demo's playground. Edit and save scripts/demo.lua while it runs.
# The stairs, ramp, ledge and wall are the script's. The grass and the wooden deck are Godot's own colliders.
extends Node3D

const RECORDING := "user://playground.rec"


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and event.keycode == KEY_F2 and $MoonrigScene.save_recording(RECORDING):
		_show("Saved " + ProjectSettings.globalize_path(RECORDING))


func _on_footstep(foot: String, surface: String) -> void:
	_show("%s: %s on %s" % [$Hero/MoonrigCharacter.get_state("body"), foot, surface])


func _show(message: String) -> void:
	$Status.text = message
