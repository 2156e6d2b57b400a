# Runs engines/course.lua from its pack. It writes the skeleton's bones and blend shapes to the file that the first
# argument names, as a trace has them, and the recording to the second.
extends "check.gd"


func run() -> bool:
	var scene := add_scene("res://course.moonrig", {auto_step = false, ground_layers = 0})
	var body: Node3D = HERO.instantiate()
	var hero := add_character(scene, body)
	var skeleton: Skeleton3D = first(body, "Skeleton3D")
	var lines := PackedStringArray()
	for tick in 360:
		match tick:
			0: hero.steer(Vector3(0, 0, 1.4))
			30: scene.set_key("t", true)
			60: hero.fire("wave")
			150: hero.set_param("smile", 0.75)
			200: hero.steer(Vector3(2.5, 0, -1))
			260: hero.jump()
		scene.step()
		var joints := {}
		var morphs := {}
		for bone in skeleton.get_bone_count():
			var at := bone_position(body, skeleton.get_bone_name(bone))
			joints[skeleton.get_bone_name(bone)] = [at.x, at.y, at.z]
		for mesh: MeshInstance3D in body.find_children("*", "MeshInstance3D"):
			for shape in mesh.get_blend_shape_count():
				morphs[mesh.mesh.get_blend_shape_name(shape)] = mesh.get_blend_shape_value(shape)
		lines.append(JSON.stringify({characters = {hero = {joints = joints, morphs = morphs}}}) + "\n")
	save(OS.get_cmdline_user_args()[0], "".join(lines))
	return scene.save_recording(OS.get_cmdline_user_args()[1])
