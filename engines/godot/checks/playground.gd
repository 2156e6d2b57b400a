# Plays the sample with its keys, and saves a picture to the file that the argument names.
extends "check.gd"


func run() -> bool:
	var playground: Node3D = load("res://playground.tscn").instantiate()
	add_child(playground)
	var key := InputEventKey.new()
	key.physical_keycode = KEY_W
	key.pressed = true
	Input.parse_input_event(key)
	await ticks(190)
	await RenderingServer.frame_post_draw
	get_viewport().get_texture().get_image().save_png(OS.get_cmdline_user_args()[0])
	expect(playground.get_node("Hero").position.y > 0.3, "she did not climb the stairs")
	expect(playground.get_node("Status").text.ends_with("on stairs"), playground.get_node("Status").text)
	return true
