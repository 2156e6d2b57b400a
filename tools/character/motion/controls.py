"""The controls that clips key, and the timeline that interpolates them.

Positions are metres and angles are degrees. Sided controls have a `left_` or `right_` prefix,
and their angles mean the same on both sides.

    hips_at             offset from rest, in character space
    hips, chest, head   pitch, yaw, roll in character space (see `maths.euler`)
    shoulder            up, forward
    arm                 forward, out, inward twist, relative to the chest
    elbow               bend
    wrist               bend towards the palm, bend towards the thumb, inward twist
    fist                0 is a flat, spread hand and 1 a fist
    reach               0 follows `arm` and `elbow`; 1 follows `hand_at` and `elbow_towards`
    hand_at             the wrist, in character space
    elbow_towards       a direction, in character space
    palm_down           how far the hand lies flat on the ground (0 to 1), fingers' outward yaw
    hand_turn           the hand's rotation matrix, in place of `wrist`; see `rig.hand_on`
    foot_at             the ground under the ball of the flat foot, in character space
    foot                heel up (negative: toes up), toes out
    knee                outward splay
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..maths import Array, Curve, array, smoothstep
from ..skeleton import SIDES

Value = float | tuple[float, ...] | Array
Pose = dict[str, Array]


def pose(**controls: Value) -> Pose:
    return {name: array(value).reshape(-1) for name, value in controls.items()}


def on_side(side: str, **controls: Value) -> Pose:
    return {f"{side}_{name}": value for name, value in pose(**controls).items()}


def both(**controls: Value) -> Pose:
    return {name: value for side in SIDES for name, value in on_side(side, **controls).items()}


def added(base: Pose, offsets: Pose) -> Pose:
    return base | {name: base[name] + offset for name, offset in offsets.items()}


# The stance that every one-shot starts or ends in.
STANDING = (
    pose(hips_at=(0, -0.006, 0.008), hips=(2, -3, 0), chest=(-2, 1, 0), head=(0, 0, 0))
    | both(shoulder=(-3, 0), arm=(-6, 15, 12), elbow=20, wrist=(6, 0, 12), fist=0.3)
    | both(reach=0, palm_down=(0, 0), knee=0)
    | on_side("left", hand_at=(0.25, 0.83, 0.03), elbow_towards=(0.3, 0, -1))
    | on_side("right", hand_at=(-0.25, 0.83, 0.03), elbow_towards=(-0.3, 0, -1))
    | on_side("left", foot_at=(0.118, 0, 0.115), foot=(0, 9))
    | on_side("right", foot_at=(-0.122, 0, 0.080), foot=(0, 12))
)


def standing(*names: str) -> Pose:
    """Part of the standing pose, to hold those controls or to return them."""
    return {name: STANDING[name] for name in names}


@dataclass(frozen=True)
class Clip:
    name: str
    seconds: float
    pose_at: Callable[[float], Pose]
    loops: bool = False
    frames_per_second: int = 60
    # How fast the character is meant to travel while the clip plays in place, in m/s.
    velocity: Array = field(default_factory=lambda: array((0, 0, 0)))
    # Where the root joint is at each time, for root motion. Poses include this travel.
    root_at: Callable[[float], Array] | None = None
    # Limits the clip to these joints, for layering. Empty means all.
    joints: tuple[str, ...] = ()


class Timeline:
    """Keys by time. Each control passes only through the keys that name it."""

    # Seconds by which loose parts trail their keys, so that not everything lands at once.
    DRAG = (("head", 0.04), ("elbow", 0.03), ("wrist", 0.06), ("fist", 0.03))

    def __init__(self, keys: dict[float, Pose]) -> None:
        self.seconds = max(keys)
        self.curves: dict[str, Curve] = {}
        for name in STANDING:
            times = sorted(time for time, key in keys.items() if name in key)
            self.curves[name] = Curve(times, [keys[time][name] for time in times])

    def __call__(self, time: float) -> Pose:
        catching_up = float(smoothstep(self.seconds, self.seconds - 0.3, time))
        return {
            name: curve(time - catching_up * sum(s for end, s in self.DRAG if name.endswith(end)))
            for name, curve in self.curves.items()
        }
