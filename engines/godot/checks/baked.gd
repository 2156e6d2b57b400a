# Plays a baked loop and an exported clip through Godot's own importer and root motion.
extends "check.gd"


func run() -> bool:
	var walk := player_of("res://checks/walk.glb", "walk")
	var length := walk.current_animation_length
	var skeleton: Skeleton3D = first(walk.get_parent(), "Skeleton3D")
	var start := poses(skeleton)
	var travelled := play(walk, length - 1e-4)
	expect(poses(skeleton).all(func(pose): return pose.angle_to(start.pop_front()) < 0.01), "the loop has a seam")
	walk.get_animation("walk").loop_mode = Animation.LOOP_LINEAR
	travelled += play(walk, 2 * length)
	expect(travelled.distance_to(Vector3(0, 0, 1.4 * 3 * length)) < 0.01, travelled)

	var dodge := player_of("res://checks/out/hero.glb", "dodge")
	var graph: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://checks/out/hero.json"))
	var end: Array = graph.animations.filter(func(one): return one.name == "dodge").front().travel.back()
	travelled = play(dodge, dodge.current_animation_length - 1e-4)
	expect(travelled.length() > 0.5 and travelled.distance_to(Vector3(end[0], 0, end[1])) < 0.01, travelled)
	return true


func player_of(file: String, clip: String) -> AnimationPlayer:
	var model: Node3D = load(file).instantiate()
	add_child(model)
	var player: AnimationPlayer = first(model, "AnimationPlayer")
	player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	player.root_motion_track = "%s:root" % model.get_path_to(first(model, "Skeleton3D"))
	player.play(clip)
	player.advance(0)
	return player


# Returns the root motion.
func play(player: AnimationPlayer, seconds: float) -> Vector3:
	var travelled := Vector3.ZERO
	for step in 50:
		player.advance(seconds / 50)
		travelled += player.get_root_motion_position()
	return travelled


func poses(skeleton: Skeleton3D) -> Array:
	return range(skeleton.get_bone_count()).map(skeleton.get_bone_pose_rotation)
