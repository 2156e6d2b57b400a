"""Getting onto a box and over one. All keys are in the world.

The box is 1 m high. The root goes up beside it and only then over it, so that a capsule can follow.
The feet rise by over half as much as the root does, so they stay above the ground when the clip is
warped to a box of half the height.
"""

from collections.abc import Callable

from ..maths import Array, Curve, vec
from .controls import STANDING, Clip, Pose, Timeline, both, on_side, pose
from .moves import foot, heel

HEIGHT = 1.0
APPROACH = 0.3
WALL = APPROACH + 0.333
TOP = WALL + 0.333
LANDING = WALL + 0.4 + 0.58


def _hips(y: float, z: float, pitch: float, chest: float) -> Pose:
    return pose(hips_at=(0, y, z), hips=(pitch, 0, 0), chest=(chest, 0, 0))


def _feet(z: float, y: float, pitch: float) -> Pose:
    return foot("left", z, y) | foot("right", z, y) | heel("left", pitch) | heel("right", pitch)


def _standing(y: float, z: float) -> Pose:
    return STANDING | pose(hips_at=STANDING["hips_at"] + (0, y, z)) | _feet(z, y, 0)


_ON_EDGE = (
    both(reach=1, palm_down=(1, 0), fist=0.08)
    | on_side("left", hand_at=(0.25, HEIGHT + 0.02, WALL), elbow_towards=(0.8, 0, -1))
    | on_side("right", hand_at=(-0.25, HEIGHT + 0.02, WALL), elbow_towards=(-0.8, 0, -1))
)
_FREE = both(reach=0, palm_down=(0, 0))
# Both moves start with a quick step in, and a dip as the hands go down.
_STEP_IN = {
    0.0: _standing(0, 0)
    | on_side("left", hand_at=(0.25, 1.0, 0.25), elbow_towards=(0.8, -0.6, -1))
    | on_side("right", hand_at=(-0.25, 1.0, 0.25), elbow_towards=(-0.8, -0.6, -1)),
    0.07: foot("right", 0.14, 0.06) | foot("left") | heel("left", 14),
    0.15: foot("right", APPROACH) | heel("right", 0) | foot("left", 0.15, 0.07),
    0.22: _hips(-0.13, APPROACH - 0.04, 14, 18) | _feet(APPROACH, 0, 0) | _ON_EDGE,
}

_MANTLE = Timeline(
    _STEP_IN
    | {
        0.33: _hips(0.02, APPROACH + 0.02, 8, 12) | _feet(APPROACH, 0, 44) | pose(head=(-4, 0, 0)),
        0.42: _hips(0.2, 0.38, 18, 30) | _feet(0.27, 0.24, 58),
        0.52: _hips(0.34, 0.38, 36, 56)
        | foot("left", 0.21, 0.58)
        | foot("right", 0.16, 0.48)
        | pose(head=(14, 0, 0)),
        0.63: _hips(0.52, 0.38, 62, 82) | foot("left", 0.36, HEIGHT - 0.06) | heel("left", 30),
        0.73: _hips(0.62, 0.42, 78, 98)
        | foot("left", 0.65, HEIGHT)
        | heel("left", 12)
        | foot("right", 0.2, 0.78)
        | on_side("left", knee=10)
        | pose(head=(44, 0, 0)),
        0.76: _ON_EDGE | both(arm=(50, 20, 10), elbow=70),
        0.86: _hips(0.67, 0.58, 60, 70) | foot("right", 0.36, HEIGHT - 0.02) | heel("right", 62),
        0.95: _FREE | foot("right", 0.6, HEIGHT + 0.1) | both(fist=0.3),
        1.08: _hips(0.8, 0.83, 28, 30)
        | foot("right", TOP, HEIGHT)
        | heel("right", 0)
        | foot("left", 0.65, HEIGHT)
        | heel("left", 20)
        | pose(head=(10, 0, 0))
        | both(arm=(12, 22, 10), elbow=76, knee=0),
        1.19: foot("left", 0.82, HEIGHT + 0.05),
        1.3: foot("left", TOP, HEIGHT) | heel("left", 0),
        1.5: _standing(HEIGHT, TOP),
    }
)

_VAULT = Timeline(
    _STEP_IN
    | {
        0.29: _hips(0.0, APPROACH + 0.02, 12, 16) | _feet(APPROACH, 0, 42) | pose(head=(0, 0, 0)),
        0.37: _hips(0.26, 0.37, 36, 48) | _feet(0.2, 0.34, 62),
        0.46: _hips(0.47, 0.44, 68, 84)
        | _feet(0.12, 0.86, 72)
        | _ON_EDGE
        | both(arm=(40, 26, 10), elbow=14, knee=6)
        | pose(head=(34, 0, 0)),
        0.57: _hips(0.66, 0.68, 62, 74) | _feet(0.52, HEIGHT + 0.12, 44),
        0.62: _FREE | both(arm=(14, 42, 0), elbow=60, fist=0.25),
        0.69: _hips(0.62, 1.05, 28, 38) | _feet(1.08, HEIGHT + 0.08, 14) | pose(head=(20, 0, 0)),
        0.8: _hips(0.38, 1.38, 10, 16) | _feet(LANDING - 0.06, 0.52, 22),
        0.92: _hips(0.0, LANDING - 0.06, 10, 14)
        | _feet(LANDING, 0, 26)
        | both(arm=(36, 50, -5), elbow=36),
        0.98: _feet(LANDING, 0, 0),
        1.05: _hips(-0.2, LANDING - 0.06, 26, 34)
        | both(arm=(24, 28, 10), elbow=70)
        | pose(head=(16, 0, 0)),
        1.4: _standing(0, LANDING),
    }
)


def _root(rise: dict[float, float], travel: dict[float, float]) -> Callable[[float], Array]:
    y, z = (Curve(list(keys), list(keys.values())) for keys in (rise, travel))
    return lambda time: vec(0, y(time)[0], z(time)[0])


def traversal_clips() -> list[Clip]:
    step_in = {0.0: 0, 0.22: APPROACH}
    onto = _root({0.33: 0, 0.7: HEIGHT}, step_in | {0.7: APPROACH, 1.25: TOP})
    over = _root(
        {0.29: 0, 0.52: HEIGHT, 0.7: HEIGHT, 0.92: 0}, step_in | {0.52: APPROACH, 0.82: LANDING}
    )
    return [
        Clip("mantle", _MANTLE.seconds, _MANTLE, root_at=onto),
        Clip("vault", _VAULT.seconds, _VAULT, root_at=over),
    ]
