"""Getting up from the ground, from her back and from her front."""

from math import cos, radians, sin

from .controls import STANDING, Clip, Pose, Timeline, both, on_side, pose, standing

_LYING = (
    STANDING
    | pose(hips_at=(0, -0.828, -0.4), hips=(-90, 0, 0), chest=(-90, 0, 0), head=(-74, 0, 0))
    | both(reach=1, palm_down=(1, 25), fist=0.08, foot=(-62, 8), shoulder=(0, 0), knee=4)
    | on_side("left", hand_at=(0.3, 0.034, -0.35), elbow_towards=(1, 0.05, -0.3))
    | on_side("right", hand_at=(-0.3, 0.034, -0.35), elbow_towards=(-1, 0.05, -0.3))
    | on_side("left", foot_at=(0.14, 0.004, 0.635))
    | on_side("right", foot_at=(-0.15, 0.004, 0.575))
)
_PROP = (-0.29, 0.034, -0.44)  # where the right hand pushes off the ground

_GET_UP = Timeline(
    {
        0.0: _LYING,
        0.12: {name: _LYING[name] for name in ("hips", "chest", "right_hand_at", "left_foot_at")}
        | on_side("left", reach=1, palm_down=(1, 25)),
        # The head leads, the knees come up, and she curls up over the right arm.
        0.3: pose(head=(-48, 0, 0), chest=(-72, -4, 0))
        | on_side("right", foot_at=(-0.135, 0.05, 0.4), foot=(-30, 10))
        | on_side("right", hand_at=(-0.3, 0.06, -0.41), elbow_towards=(-1, 0.1, -0.8)),
        0.46: pose(hips_at=(0, -0.826, -0.4), hips=(-76, 0, 0))
        | on_side("right", hand_at=_PROP, palm_down=(1, 55))
        | on_side("left", foot_at=(0.13, 0.05, 0.4), foot=(-26, 9))
        | on_side("left", reach=0, palm_down=(0, 25), arm=(30, 36, 10), elbow=40, fist=0.3),
        0.6: standing("right_foot_at", "right_foot"),
        0.76: pose(hips_at=(-0.01, -0.818, -0.39), hips=(-40, -4, 2), chest=(-8, -16, 8))
        | pose(head=(4, -6, 2))
        | standing("left_foot_at", "left_foot")
        | on_side("left", arm=(62, 44, 10), elbow=40)
        | on_side("right", elbow_towards=(-0.5, 0, -1), shoulder=(4, -6)),
        0.92: pose(hips_at=(-0.02, -0.812, -0.38), hips=(-28, -6, 4), chest=(14, -20, 12))
        | both(knee=20),
        # The hand pushes the hips over the feet, with the free arm as a counterweight.
        1.16: pose(hips_at=(-0.055, -0.695, -0.29), hips=(6, -12, 12), chest=(44, -32, 27))
        | pose(head=(18, -6, 4))
        | on_side("left", arm=(108, 46, 10), elbow=26, fist=0.15)
        | on_side("right", shoulder=(-10, -10)),
        1.12: on_side("right", hand_at=_PROP, reach=1, palm_down=(1, 55))
        | on_side("right", arm=(-10, 26, 8), elbow=24, fist=0.08),
        1.24: on_side("right", hand_at=(-0.32, 0.15, -0.37)),
        1.46: pose(hips_at=(-0.012, -0.53, -0.17), hips=(32, -4, 2), chest=(56, -4, 2))
        | pose(head=(24, 0, 0))
        | both(knee=19)
        | on_side("left", arm=(86, 24, 12), elbow=34)
        | on_side("right", hand_at=(-0.32, 0.3, -0.1), reach=0, palm_down=(0, 55))
        | on_side("right", arm=(52, 32, 10), elbow=34, shoulder=(0, 4), fist=0.3),
        1.86: pose(hips_at=(0.008, -0.22, -0.105), hips=(30, -2, 0), chest=(38, 2, -1))
        | pose(head=(12, 0, 0))
        | both(arm=(36, 23, 10), elbow=34),
        2.26: pose(hips_at=(0.008, -0.014, 0.006), hips=(3, -3, 1), chest=(-2, 2, 0))
        | both(arm=(-10, 16, 12), elbow=20, shoulder=(2, -3), knee=0),
        2.42: pose(chest=(-4.5, 1, 0), head=(-3, 0, 0)),
        2.8: STANDING,
    }
)


def _kneeling(thigh: float, pitch: float, x: float = 0) -> Pose:
    """Hips that keep the knees on the ground, with the thighs `thigh` degrees above it."""
    y = -0.854 + 0.39 * sin(radians(thigh)) + 0.045 * cos(radians(pitch))
    z = -0.4 + 0.39 * cos(radians(thigh)) + 0.045 * sin(radians(pitch))
    return pose(hips_at=(x, y, z), hips=(pitch, 0, 0))


_TUCKED = {
    side: on_side(side, foot_at=(x, 0, -0.845), foot=(75, 0))
    for side, x in (("left", 0.11), ("right", -0.11))
}
_PUSHING = (
    both(reach=1, palm_down=(1, 12), fist=0.08)
    | on_side("left", hand_at=(0.26, 0.034, 0.21), elbow_towards=(0.7, 0.5, -0.8))
    | on_side("right", hand_at=(-0.26, 0.034, 0.21), elbow_towards=(-0.7, 0.5, -0.8))
)
_PRONE = (
    STANDING
    | _kneeling(9, 90)
    | pose(chest=(88, 0, 0), head=(68, 0, 0))
    | _TUCKED["left"]
    | _TUCKED["right"]
    | _PUSHING
)

_GET_UP_FRONT = Timeline(
    {
        0.0: _PRONE,
        0.1: _kneeling(9, 90) | pose(chest=(87, 0, 0)),
        # The arms lift the chest, and then push the hips back over the knees.
        0.34: _kneeling(20, 76) | pose(chest=(62, 0, 0), head=(48, 0, 0)),
        0.52: _kneeling(44, 82),
        0.66: _kneeling(64, 86) | pose(chest=(86, 0, 0), head=(66, 0, 0)),
        0.7: _PUSHING | both(arm=(60, 18, 10), elbow=20),
        0.84: _kneeling(82, 64, -0.02) | _TUCKED["left"] | both(knee=0),
        0.86: on_side("left", hand_at=(0.27, 0.14, 0.12))
        | on_side("right", hand_at=(-0.27, 0.14, 0.12)),
        # One foot comes through, and she rises over it.
        1.04: _kneeling(88, 34, -0.04)
        | pose(chest=(46, 6, 4), head=(30, 0, 0))
        | both(reach=0, palm_down=(0, 12), arm=(30, 30, 10), elbow=34, fist=0.25)
        | on_side("left", foot_at=(0.17, 0.08, -0.42), foot=(62, 6), knee=14),
        1.2: on_side("left", foot_at=(0.13, 0.11, 0.03), foot=(6, 9)),
        1.3: _kneeling(84, 18, -0.02)
        | pose(chest=(30, 8, 0), head=(12, 0, 0))
        | standing("left_foot_at", "left_foot")
        | on_side("left", knee=6),
        1.56: pose(hips_at=(0.03, -0.345, -0.215), hips=(34, -4, 0), chest=(48, -4, -2))
        | pose(head=(22, 0, 0))
        | on_side("left", arm=(4, 24, 12), elbow=36)
        | on_side("right", arm=(62, 24, 12), elbow=42),
        1.6: _TUCKED["right"],
        1.86: pose(hips_at=(0.05, -0.16, -0.05), hips=(24, -4, 2), chest=(30, 0, -2))
        | pose(head=(12, 0, 0))
        | on_side("right", foot_at=(-0.12, 0.08, -0.36), foot=(56, 8)),
        2.16: standing("right_foot_at"),
        2.2: standing("right_foot"),
        2.26: pose(hips_at=(0.016, -0.018, 0.012), hips=(3, -3, 1), chest=(-1, 2, 0))
        | both(arm=(-10, 16, 12), elbow=20, shoulder=(0, -2), knee=0),
        2.42: pose(chest=(-4, 1, 0), head=(-3, 0, 0)),
        2.8: STANDING,
    }
)


def rising_clips() -> list[Clip]:
    timelines = {"get_up": _GET_UP, "get_up_front": _GET_UP_FRONT}
    return [
        Clip(name, keys.seconds, keys, frames_per_second=30) for name, keys in timelines.items()
    ]
