"""Whole-body one-shots: jumping and punching."""

from ..maths import Curve, Y, vec
from ..skeleton import SIDES
from .controls import STANDING, Clip, Pose, Timeline, added, both, on_side, pose, standing
from .ponytail import GRAVITY

TAKE_OFF, TOUCH_DOWN = 11 / 30, 26 / 30
HIT = 11 / 30


def _feet(pitch: float) -> Pose:
    return {f"{side}_foot": STANDING[f"{side}_foot"] + (pitch, 0) for side in SIDES}


def _step(side: str, x: float = 0, y: float = 0, z: float = 0) -> Pose:
    """A foot, offset from where it stands."""
    return on_side(side, foot_at=STANDING[f"{side}_foot_at"] + vec(x, y, z))


_PLANTED = standing("left_foot_at", "right_foot_at")

_JUMP = Timeline(
    {
        0.0: STANDING,
        0.19: both(arm=(-48, 20, 8), elbow=22, wrist=(0, -12, 12), fist=0.5, shoulder=(-4, -5)),
        0.22: pose(hips_at=(0, 0, -0.075), hips=(28, 0, 0), chest=(36, 0, 0), head=(12, 0, 0))
        | both(knee=4),
        0.26: _feet(0),
        TAKE_OFF: pose(hips_at=(0, 0, 0.02), hips=(5, 0, 0), chest=(2, 0, 0), head=(-8, 0, 0))
        | both(arm=(66, 20, 4), elbow=58, shoulder=(8, 6))
        | _feet(52)
        | _PLANTED,
        0.42: _step("left", y=0.012, z=-0.02) | _step("right", y=0.012, z=-0.03),
        0.48: pose(chest=(-8, 3, -2))
        | on_side("right", arm=(142, 32, 0), elbow=30, shoulder=(16, 4), fist=0.95)
        | on_side("left", arm=(62, 44, -10), elbow=56, shoulder=(8, 0), fist=0.3),
        0.63: pose(hips=(-2, -6, 2), chest=(-3, 6, -4), head=(-8, 0, 2))
        | _step("left", y=0.24, z=0.07)
        | _step("right", y=0.15, z=-0.24)
        | on_side("left", foot=(38, 9), arm=(16, 58, -10), elbow=34, fist=0.1)
        | on_side("right", foot=(80, 12), arm=(138, 37, 0), elbow=32, fist=0.9),
        TOUCH_DOWN: pose(hips_at=(0, 0, 0), hips=(8, 0, 0), chest=(7, 0, 0), head=(6, 0, 0))
        | both(arm=(42, 56, -5), elbow=36, wrist=(-14, 0, 12), shoulder=(11, 0), fist=0.15)
        | _feet(30)
        | _PLANTED,
        0.935: _feet(0),
        1.04: pose(hips_at=(0, 0, -0.08), hips=(27, 0, 0), chest=(36, 0, 0), head=(19, 0, 0))
        | both(arm=(30, 30, 10), elbow=34, wrist=(16, 0, 12), shoulder=(-7, 5), knee=6),
        1.36: pose(hips=(4, -2, 0), chest=(0, 0, 0), head=(-2, 0, 0))
        | both(arm=(-11, 15, 12), elbow=18),
        1.7: STANDING,
    }
)
_LAUNCH_SPEED = GRAVITY * (TOUCH_DOWN - TAKE_OFF) / 2
_STANDING_HEIGHT = STANDING["hips_at"][1]
_PUSH = Curve([0, 0.2, TAKE_OFF], [_STANDING_HEIGHT, -0.19, 0.045]).with_end_slopes(
    0, _LAUNCH_SPEED
)
_ABSORB = Curve(
    [TOUCH_DOWN, 1.02, 1.4, 1.7], [0.025, -0.2, -0.012, _STANDING_HEIGHT]
).with_end_slopes(-_LAUNCH_SPEED, 0)


def _jump(time: float) -> Pose:
    """The hips fly a true parabola, and the legs' push and give match its speed."""
    keyed = _JUMP(time)
    flown = min(max(time, TAKE_OFF), TOUCH_DOWN) - TAKE_OFF
    flight = _LAUNCH_SPEED * flown - GRAVITY * flown**2 / 2
    share = flown / (TOUCH_DOWN - TAKE_OFF)
    height = _PUSH(time)[0] * (1 - share) + _ABSORB(time)[0] * share + flight
    keyed["hips_at"][1] = height
    return added(keyed, both(foot_at=Y * flight))


_LUNGE = _step("left", x=0.02, z=0.58)

_ATTACK = Timeline(
    {
        0.0: STANDING,
        0.06: _step("left") | standing("left_foot"),
        0.13: on_side("right", fist=1, arm=(-20, 24, 10), elbow=90),
        # Coil over the back leg while the front foot steps in.
        0.2: pose(hips_at=(-0.04, -0.06, 0.02), hips=(2, -30, -2), chest=(-3, -56, 2))
        | pose(head=(6, -10, 0))
        | _step("left", y=0.085, z=0.27)
        | on_side("left", foot=(4, 0), arm=(52, 46, 10), elbow=66, fist=0.9, shoulder=(4, 8))
        | on_side("right", reach=1, hand_at=(-0.26, 1.13, -0.06), elbow_towards=(-0.3, -0.4, -1))
        | on_side("right", wrist=(0, 0, 0), shoulder=(4, -12)),
        0.25: standing("right_foot"),
        0.27: pose(chest=(5, -48, 1)) | on_side("right", hand_at=(-0.26, 1.12, 0.09)),
        0.31: pose(hips=(10, -4, 0))
        | _LUNGE
        | on_side("left", foot=(-12, 0))
        | on_side("right", wrist=(0, 0, 14)),
        HIT: pose(hips_at=(0.015, -0.12, 0.39), hips=(16, 18, 0), chest=(19, 38, -3))
        | on_side("left", foot=(0, 0), arm=(-22, 22, 10), elbow=116, fist=1, shoulder=(0, -8))
        | on_side("right", hand_at=(-0.02, 1.175, 1.027), elbow_towards=(-1, -0.7, 0))
        | on_side("right", foot=(27, 12), wrist=(0, 0, 36), shoulder=(8, 16)),
        # Follow through and hold, so that the pose reads.
        0.43: pose(hips_at=(0.02, -0.137, 0.415), hips=(18, 21, 0), chest=(23, 44, -4))
        | pose(head=(7, 6, -3))
        | on_side("left", arm=(-42, 24, 10), elbow=108)
        | on_side("right", hand_at=(0.0, 1.145, 1.072)),
        0.57: pose(hips_at=(0.02, -0.13, 0.4), hips=(16, 18, 0), chest=(20, 38, -3))
        | on_side("left", arm=(-34, 22, 10), elbow=108)
        | on_side("right", hand_at=(-0.01, 1.14, 1.015), elbow_towards=(-1, -0.9, 0))
        | on_side("right", foot=(28, 12), shoulder=(6, 12), wrist=(0, 0, 36)),
        0.76: pose(hips_at=(-0.025, -0.112, 0.23), hips=(8, -6, -1), chest=(11, 4, 0))
        | _LUNGE
        | on_side("left", foot=(0, 0), arm=(0, 19, 14), elbow=88, fist=0.9)
        | standing("right_foot")
        | on_side("right", hand_at=(-0.17, 1.05, 0.52), elbow_towards=(-0.5, -1, -0.6), reach=1)
        | on_side("right", arm=(10, 19, 12), elbow=92, fist=0.95, wrist=(0, 0, 14)),
        0.92: pose(hips_at=(-0.05, -0.04, 0.06), head=(2, 0, 0))
        | _step("left", y=0.05, z=0.28)
        | on_side("left", foot=(12, 9)),
        1.07: _step("left") | on_side("left", foot=(9, 9)) | on_side("right", reach=0),
        1.17: pose(chest=(-3, -2, 0)) | standing("left_foot") | both(arm=(-9, 15, 12), elbow=24),
        1.4: STANDING,
    }
)


def action_clips() -> list[Clip]:
    return [
        Clip("jump", _JUMP.seconds, _jump),
        Clip("attack", _ATTACK.seconds, _ATTACK),
    ]
