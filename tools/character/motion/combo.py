"""The three-hit combo: a left jab, a right hook and a leaping left uppercut.

The first two recover to a guard over the standing feet with the root at rest, and the last two
start with their fists on the way up, so a fade from one to the next slides no foot and drops no
hand.
"""

from .controls import STANDING, Clip, Pose, Timeline, both, on_side, pose
from .moves import Leap, Move, foot, guard, hand, heel, standing_at

JAB_TRAVEL, HOOK_TRAVEL, UPPERCUT_TRAVEL = 0.35, 0.45, 0.5
TAKE_OFF, TOUCH_DOWN = 25 / 60, 46 / 60

_GUARD = guard("left") | guard("right")
_READY = (
    standing_at(0)
    | both(fist=0.9)
    | hand("left", (0.02, -0.17, 0.24), (0.4, -0.9, -0.5))
    | hand("right", (0.02, -0.17, 0.24), (0.4, -0.9, -0.5))
)


def _lowering() -> Pose:
    """Between the guard and the hanging arms, so that the fists fall along an arc."""
    arm = (0.06, -0.32, 0.21), (0.4, -0.5, -0.8)
    return hand("left", *arm) | hand("right", *arm) | both(fist=0.75)


_JAB = Timeline(
    {
        0.0: standing_at(0),
        0.055: _lowering(),
        0.08: foot("left") | heel("left", 0),
        0.13: pose(hips_at=(-0.025, -0.045, -0.02), hips=(4, 3, 0), chest=(3, 12, 1))
        | guard("right")
        | heel("right", 0)
        | hand("left", (0.01, -0.06, 0.19), (0.4, -1, -0.3))
        | on_side("left", fist=1, wrist=(0, 0, 10), shoulder=(0, -5)),
        0.15: foot("left", 0.17, 0.05) | heel("left", -4) | pose(head=(5, 2, 0)),
        0.165: hand("left", (0.0, 0.0, 0.24), (0.5, -1, -0.1)) | on_side("left", wrist=(0, 0, 40)),
        0.215: foot("left", JAB_TRAVEL) | heel("left", -8),
        14 / 60: pose(hips_at=(0, -0.06, 0.02), hips=(6, -8, 0), chest=(13, -42, 5))
        | hand("left", (-0.04, 0.085, 0.442), (1, -0.8, 0))
        | on_side("left", wrist=(0, 0, 44), shoulder=(10, 16))
        | hand("right", (-0.06, 0.02, 0.21), (0.3, -1, -0.2)),
        0.26: heel("left", 0) | pose(head=(8, -6, 4)),
        0.285: pose(hips_at=(0.02, -0.07, 0.02), hips=(7, -9, 0), chest=(15, -46, 6))
        | hand("left", (-0.04, 0.08, 0.438), (1, -0.8, 0))
        | on_side("left", shoulder=(9, 15))
        | foot("right")
        | heel("right", 24),
        0.355: foot("right", 0.18, 0.04) | heel("right", 22),
        25 / 60: pose(hips_at=(0.012, -0.048, 0), hips=(5, -7, 0), chest=(6, -14, 1))
        | pose(head=(4, -2, 1))
        | _GUARD
        | foot("right", JAB_TRAVEL)
        | heel("right", 5),
        0.5: pose(hips_at=(0, -0.042, 0), chest=(3, -6, 0)) | _GUARD | heel("right", 0),
        0.64: _lowering(),
        0.8: standing_at(JAB_TRAVEL),
    }
)

_HOOK = Timeline(
    {
        0.0: _READY,
        0.08: guard("left") | foot("left") | heel("left", 0),
        # Wind the right shoulder back behind the lead hand, while the left foot steps in.
        0.17: pose(hips_at=(-0.04, -0.06, -0.03), hips=(3, -20, -2), chest=(2, -52, 5))
        | pose(head=(5, -10, 2))
        | hand("right", (0.24, -0.04, 0.02), (0.4, -0.5, -1))
        | on_side("right", fist=1, wrist=(0, 0, 14), shoulder=(5, -12))
        | hand("left", (-0.02, 0.0, 0.31), (0.6, -1, 0))
        | foot("left", 0.21, 0.055)
        | heel("left", -3)
        | heel("right", 0),
        0.255: pose(hips=(7, 4, 0), chest=(9, -24, 1))
        | hand("right", (0.29, 0.03, 0.2), (1, -0.2, -0.9))
        | foot("left", HOOK_TRAVEL)
        | heel("left", -10),
        19 / 60: pose(hips_at=(0.025, -0.095, 0.03), hips=(8, 13, 0), chest=(13, 34, -6))
        | hand("right", (0.0, 0.09, 0.385), (1, 0.1, 0))
        | on_side("right", wrist=(8, 0, 4), shoulder=(11, 16))
        | hand("left", (-0.04, -0.01, 0.2), (0.4, -1, -0.4))
        | heel("left", 0),
        # The fist carries on across the body and pulls the back foot after it.
        0.39: pose(hips_at=(0.04, -0.105, 0.03), hips=(10, 20, 0), chest=(17, 60, -8))
        | pose(head=(9, 14, -6))
        | hand("right", (-0.21, 0.04, 0.25), (0.4, 0.05, 1))
        | on_side("right", shoulder=(9, 18))
        | hand("left", (0.06, -0.06, 0.17), (0.2, -1, -0.7))
        | foot("right")
        | heel("right", 36),
        0.47: pose(chest=(14, 48, -5))
        | hand("right", (-0.19, -0.02, 0.23), (0.6, -0.5, 0.6))
        | foot("right", 0.23, 0.05)
        | heel("right", 30),
        0.55: pose(hips_at=(0.014, -0.055, 0), hips=(6, 6, 0), chest=(7, 18, -1), head=(4, 3, -1))
        | foot("right", HOOK_TRAVEL)
        | heel("right", 5),
        0.62: pose(hips_at=(0, -0.046, 0), chest=(3, 6, 0)) | _GUARD | heel("right", 0),
        0.78: _lowering(),
        0.95: standing_at(HOOK_TRAVEL),
    }
)

_STEP_IN = 0.33

_UPPERCUT = Timeline(
    {
        0.0: _READY,
        0.07: foot("left") | heel("left", 0) | heel("right", 0) | guard("right"),
        0.14: foot("left", 0.16, 0.05),
        0.21: foot("left", _STEP_IN) | heel("left", -8),
        # Sink and coil to the left, with the fist cocked at the hip.
        0.27: pose(hips_at=(0.03, 0, -0.05), hips=(22, 20, 0), chest=(36, 52, -10))
        | pose(head=(8, 12, -4))
        | hand("left", (0.1, -0.27, -0.07), (0.3, 0.2, -1))
        | on_side("left", fist=1, wrist=(8, 0, -40), shoulder=(-2, -12), knee=6)
        | hand("right", (-0.08, -0.03, 0.25), (0.6, -1, 0.2))
        | heel("left", 0)
        | heel("right", 26),
        0.345: pose(hips=(14, 2, 0), chest=(24, 20, -4))
        | hand("left", (0.03, -0.25, 0.24), (0.3, -1, -0.6))
        | heel("left", 4)
        | foot("right")
        | heel("right", 46),
        0.4: hand("left", (-0.05, 0.08, 0.35), (0.3, -1, 0.5)),
        TAKE_OFF: pose(hips_at=(0.03, 0, 0), hips=(3, -20, 3), chest=(0, -36, 7), head=(-6, -6, 2))
        | foot("left", _STEP_IN)
        | heel("left", 46),
        # Hang at full stretch with the other knee driven up.
        0.49: pose(chest=(-10, -58, 13), head=(-18, -14, 5))
        | hand("left", (0.02, 0.41, 0.18), (0.5, -0.2, 1))
        | on_side("left", wrist=(6, 0, -40), shoulder=(22, 6), knee=0)
        | hand("right", (0.1, -0.26, 0.06), (0.4, -0.3, -1))
        | on_side("right", shoulder=(-5, -8)),
        0.58: pose(hips=(-3, -32, 5), chest=(-11, -64, 14))
        | foot("left", 0.24, 0.012)
        | heel("left", 62)
        | foot("right", 0.56, 0.33)
        | heel("right", 44),
        0.64: hand("left", (0.04, 0.415, 0.15), (0.5, -0.2, 1))
        | on_side("left", shoulder=(20, 4))
        | pose(head=(-12, -14, 4)),
        TOUCH_DOWN: pose(hips_at=(0, 0, -0.01), hips=(6, -14, 1), chest=(5, -28, 4))
        | hand("left", (0.06, 0.17, 0.25), (0.5, -1, 0.4))
        | hand("right", (0.16, -0.2, 0.14), (0.6, -0.5, -0.8))
        | foot("left", UPPERCUT_TRAVEL)
        | foot("right", UPPERCUT_TRAVEL)
        | heel("left", 28)
        | heel("right", 28),
        0.83: heel("left", 0) | heel("right", 0),
        0.9: pose(hips_at=(0, 0, -0.06), hips=(22, -6, 0), chest=(28, -8, 0), head=(14, -2, 0))
        | both(knee=6, shoulder=(-4, 5), wrist=(8, 0, 10), fist=1)
        | hand("left", (0.03, -0.16, 0.25), (0.5, -1, -0.3))
        | hand("right", (0.07, -0.25, 0.2), (0.5, -0.7, -0.7)),
        1.2: standing_at(UPPERCUT_TRAVEL),
    }
)
_REST = float(STANDING["hips_at"][1])
_UPPERCUT_LEAP = Leap(
    {0: _REST, 0.27: -0.23, TAKE_OFF: 0.03, TOUCH_DOWN: 0.012, 0.89: -0.16, 1.2: _REST},
    TAKE_OFF,
    TOUCH_DOWN,
)


def combo_moves() -> list[Move]:
    lunge = {0.04: 0, 0.27: 0.2, TAKE_OFF: 0.32, TOUCH_DOWN: 0.48, 0.87: UPPERCUT_TRAVEL}
    return [
        Move("attack_1", _JAB, {0.07: 0, 14 / 60: 0.195, 25 / 60: JAB_TRAVEL}),
        Move("attack_2", _HOOK, {0.07: 0, 19 / 60: 0.27, 0.55: HOOK_TRAVEL}),
        Move("attack_3", _UPPERCUT, lunge, _UPPERCUT_LEAP),
    ]


def combo_clips() -> list[Clip]:
    return [move.clip() for move in combo_moves()]
