# Times 200 bundled characters that blend a walk and a run, through moonrig and through AnimationTree in turn.
# Both leave the pose in a Skeleton3D. What Godot then does with it is the same for both, and is in neither time.
extends "check.gd"

const COUNT := 200
const ROUNDS := 15
const TICKS := 20
const SCRIPT := """local mr = require "moonrig"
for index = 1, %d do
  local one = mr.character("one" .. index, { params = { share = index / %d } })
  one:layer("body", { blend = "share", sync = false, points = { { at = 0, clip = "walk" }, { at = 1, clip = "run" } } })
end
"""


func run() -> bool:
	save("res://bench.lua", SCRIPT % [COUNT, COUNT + 1])
	var scene := add_scene("res://bench.lua", {auto_step = false, hot_reload = false, ground_layers = 0})
	var trees: Array[AnimationTree] = []
	for index in COUNT:
		add_character(scene, HERO.instantiate(), {character = "one%d" % (index + 1)})
		trees.append(add_tree((index + 1.0) / (COUNT + 1)))
	var advance_trees := func() -> void:
		for tree in trees:
			tree.advance(1.0 / 60)
	var least := [INF, INF]
	for turn in 2 * ROUNDS:
		var spent := 0
		for tick in TICKS:
			await ticks(1)
			var began := Time.get_ticks_usec()
			(advance_trees if turn % 2 else scene.step).call()
			spent += Time.get_ticks_usec() - began
		least[turn % 2] = minf(least[turn % 2], spent / 1000.0 / TICKS)
	print("moonrig: %.2f ms a tick; AnimationTree: %.2f ms; ratio %.2f" % [least[0], least[1], least[0] / least[1]])
	return true


func add_tree(share: float) -> AnimationTree:
	var model: Node3D = HERO.instantiate()
	var player: AnimationPlayer = first(model, "AnimationPlayer")
	var space := AnimationNodeBlendSpace1D.new()
	for at in 2:
		var clip := AnimationNodeAnimation.new()
		clip.animation = ["walk", "run"][at]
		player.get_animation(clip.animation).loop_mode = Animation.LOOP_LINEAR
		space.add_blend_point(clip, at)
	# The tree has only the two clips, as it would otherwise blend the tracks of all the others too.
	var library := AnimationLibrary.new()
	for clip in ["walk", "run"]:
		library.add_animation(clip, player.get_animation(clip))
	player.free()
	var tree := AnimationTree.new()
	tree.add_animation_library("", library)
	tree.tree_root = space
	tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	model.add_child(tree)
	add_child(model)
	tree.set("parameters/blend_position", share)
	return tree
