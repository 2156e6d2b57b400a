"""Carrying a rifle in both hands, and a three-hit combo with it.

The strikes take their footwork from the boxing combo. Their own keys pose the chest and the rifle,
and both hands follow the rifle.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import Array, Curve, X, Y, Z, array, euler, unit, vec
from ..skeleton import SIDES
from .combo import combo_moves
from .controls import STANDING, Clip, Pose, both, on_side, pose
from .moves import Move, Triple
from .rig import hand_on, solve

# The chest's pitch, yaw and roll; the grip from between the shoulders; and the rifle's angles.
Key = tuple[Triple, Triple, Triple]

HOLD: Key = ((4, -32, 0), (-0.12, -0.1, 0.24), (0, 0, 0))
# Port arms: across the chest with the muzzle up, for where there is no room ahead.
PORT: Key = ((-2, -4, 0), (-0.1, -0.26, 0.16), (-52, 86, 0))


@dataclass(frozen=True)
class Grip:
    """Where a palm lies, from the pistol grip, with the barrel along Z."""

    position: Array
    fingers: Array
    back_of_hand: Array
    elbow_towards: Triple

    def rotation(self) -> Array:
        fingers = unit(self.fingers)
        across = unit(np.cross(self.back_of_hand, fingers))
        return np.column_stack([across, np.cross(fingers, across), fingers])


GRIPS = {
    "right": Grip(-X * 0.018, Z, -X, (-1, -0.7, -0.3)),
    "left": Grip(vec(0.012, 0.035, 0.22), vec(-0.6, 0.25, 0.75), X * 0.5 - Y, (0.5, -1, 0)),
}

_STRIKES: dict[str, dict[float, Key]] = {
    # A thrust with the muzzle.
    "rifle_1": {
        0.13: ((-2, -54, 0), (-0.2, -0.2, 0.03), (-6, 6, 0)),
        14 / 60: ((17, -40, 3), (-0.06, -0.1, 0.3), (0, 2, -12)),
        0.3: ((19, -42, 4), (-0.06, -0.11, 0.29), (1, 2, -12)),
        0.52: HOLD,
    },
    # A hook with the butt.
    "rifle_2": {
        0.17: ((2, -62, 4), (-0.25, -0.16, 0.06), (-22, -8, 10)),
        19 / 60: ((12, 22, -5), (-0.04, -0.04, 0.34), (-22, 100, 55)),
        0.4: ((15, 46, -7), (0.11, -0.03, 0.32), (-26, 132, 62)),
        0.62: ((6, -12, 0), (-0.1, -0.11, 0.26), (-8, 30, 16)),
        0.82: HOLD,
    },
    # A leaping chop.
    "rifle_3": {
        0.27: ((30, -42, 0), (-0.17, -0.22, 0.12), (8, 6, 0)),
        25 / 60: ((0, -32, 0), (-0.12, 0.03, 0.27), (-45, 6, 0)),
        0.59: ((-12, -26, 0), (-0.1, 0.17, 0.2), (-88, 8, 0)),
        46 / 60: ((20, -32, 0), (-0.08, -0.1, 0.27), (2, 4, 0)),
        0.88: ((36, -32, 0), (-0.08, -0.25, 0.2), (26, 4, 0)),
    },
}


def _holding(body: Pose, key: Array) -> Pose:
    """Poses the trunk and both arms for a key, on a body whose legs are posed."""
    chest, offset, angles = key.reshape(3, 3)
    trunk = body | pose(chest=chest, head=(4 + 0.25 * chest[0], 0.15 * chest[1], 0))
    trunk |= on_side("left", shoulder=(3, 16), fist=0.6)
    trunk |= on_side("right", shoulder=(4, 0), fist=0.8)
    joints = solve(trunk).positions
    grip = (joints["left_upper_arm"] + joints["right_upper_arm"]) / 2 + offset
    rifle, facing = euler(*angles), euler(0, chest[1] - HOLD[0][1], 0)
    for side in SIDES:
        held = GRIPS[side]
        trunk |= hand_on(side, grip + rifle @ held.position, rifle @ held.rotation())
        trunk |= on_side(side, elbow_towards=facing @ array(held.elbow_towards))
    return trunk | both(reach=1)


def _strike(name: str, move: Move) -> Clip:
    keys = {0.0: HOLD, **_STRIKES[name], move.keys.seconds: HOLD}
    curve = Curve(list(keys), list(keys.values()))

    def pose_at(time: float) -> Pose:
        return _holding(move.pose_at(time), curve(time))

    return Clip(name, move.keys.seconds, pose_at, root_at=move.root_at)


def _still(name: str, key: Key) -> Clip:
    held = _holding(STANDING, array(key))
    return Clip(name, 0.2, lambda _: held, loops=True, frames_per_second=30)


def rifle_clips() -> list[Clip]:
    strikes = (_strike(name, move) for name, move in zip(_STRIKES, combo_moves(), strict=True))
    return [_still("rifle_hold", HOLD), _still("rifle_port", PORT), *strikes]
