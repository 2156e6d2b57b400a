"""Writes `assets/hero.glb`, and fails if a clip's feet slide or sink or its legs collide."""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from .gltf import encode
from .model.assembly import Primitive, build_model
from .motion.actions import action_clips
from .motion.baking import BakedClip, bake
from .motion.blends import blend, leg_gap
from .motion.combo import combo_clips
from .motion.controls import Clip
from .motion.gait import WALK_BACK, gait_clips
from .motion.measure import measure
from .motion.reactions import reaction_clips
from .motion.resting import resting_clips
from .motion.rifle import rifle_clips
from .motion.rising import rising_clips
from .motion.strafe import strafe_clips
from .motion.traversal import traversal_clips

OUTPUT = Path(__file__).resolve().parents[2] / "assets" / "hero.glb"
MAX_SLIDE = 0.003
MAX_PENETRATION = 0.003
# The eight directions of travel, in order round the compass.
COMPASS = (
    *("walk", "walk_forward_left", "strafe_left", "walk_back_left"),
    *("walk_back", "walk_back_right", "strafe_right", "walk_forward_right"),
)


def report_grounding(clips: list[BakedClip], primitives: list[Primitive]) -> list[str]:
    """Prints each clip's measurements and returns the names of those out of bounds."""
    points = np.concatenate([primitive.points for primitive in primitives])
    weights = np.concatenate([primitive.weights for primitive in primitives])
    failures = []
    for clip in clips:
        result = measure(clip, points, weights)
        print(
            f"{clip.source.name:18} {clip.source.seconds:.3f} s"
            f"  slide {result.slide * 1000:4.1f} mm"
            f"  penetration {result.penetration * 1000:4.1f} mm"
            f"  straightest knee {result.straightest_knee:4.1f} deg"
        )
        if result.slide > MAX_SLIDE or result.penetration > MAX_PENETRATION:
            failures.append(clip.source.name)
    return failures


def report_blends(clips: list[BakedClip]) -> list[str]:
    """Prints the gap between the legs in blends of neighbours, and returns those that collide."""
    named = {clip.source.name: clip for clip in clips}
    failures = []
    for first, second in pairwise((*COMPASS, COMPASS[0])):
        blends = (blend(named[first], named[second], share) for share in (0.25, 0.5, 0.75))
        gap = min(leg_gap(body) for bodies in blends for body in bodies)
        name = f"{first} + {second}"
        print(f"{name:33}  gap between the legs {gap * 1000:4.1f} mm")
        if gap < 0:
            failures.append(name)
    return failures


def all_clips() -> list[Clip]:
    basics = [*resting_clips(), *gait_clips(), *action_clips(), *rising_clips()]
    fighting = [*combo_clips(), *reaction_clips(), *rifle_clips()]
    return [*basics, WALK_BACK.clip(), *strafe_clips(), *fighting, *traversal_clips()]


def main() -> None:
    model = build_model()
    primitives = [primitive for mesh in model.values() for primitive in mesh]
    clips = [bake(clip) for clip in all_clips()]
    size = OUTPUT.write_bytes(encode(model, clips))
    triangles = sum(len(primitive.triangles) for primitive in primitives)
    print(f"{OUTPUT.name}: {size} bytes, {triangles} triangles")
    if failures := report_grounding(clips, primitives):
        sys.exit(f"not grounded: {', '.join(failures)}")
    if failures := report_blends(clips):
        sys.exit(f"legs collide: {', '.join(failures)}")


if __name__ == "__main__":
    main()
