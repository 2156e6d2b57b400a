"""Imports a baked walk into Blender, and checks that it loops and that its root bone travels."""

import sys

import bpy

#: The metres a second that the walk was baked at.
SPEED = 1.4


def main() -> None:
    """Checks the GLB that the argument names."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    bpy.ops.import_scene.gltf(filepath=sys.argv[1])
    armature = next(item for item in scene.objects if item.type == "ARMATURE")
    (root,) = (bone for bone in armature.pose.bones if bone.parent is None)
    first, last = armature.animation_data.action.frame_range
    ends = []
    for frame in (first, last):
        scene.frame_set(int(frame), subframe=frame % 1)
        origin = armature.matrix_world @ root.head
        heads = [armature.matrix_world @ bone.head - origin for bone in armature.pose.bones]
        ends.append((origin, heads))
    (start, before), (end, after) = ends
    seam = max((a - b).length for a, b in zip(before, after, strict=True))
    # Blender's -Y is glTF's +Z.
    speed = (start.y - end.y) * scene.render.fps / (last - first)
    print(f"Blender {bpy.app.version_string}: '{root.name}' goes {speed:.3f} m/s")
    print(f"the loop's ends are {1000 * seam:.3f} mm apart")
    if abs(speed - SPEED) > 0.005 or seam > 0.001:
        sys.exit("the walk did not arrive")


if __name__ == "__main__":
    main()
