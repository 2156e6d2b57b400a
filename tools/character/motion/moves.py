"""One-shots that travel along Z with root motion.

Their keys differ from a plain `Timeline`'s in three ways. `foot_at` is in the world, so a planted
foot holds one value; `hips_at` is relative to the root; and `hand_at` is relative to the shoulder
joint, in the world's axes, so that a punch is aimed however the trunk turns.
"""

from dataclasses import dataclass

from ..maths import Array, Curve, Y, Z, array, unit, vec
from ..skeleton import SIDES
from .controls import STANDING, Clip, Pose, Timeline, added, both, on_side, pose
from .ponytail import GRAVITY
from .rig import solve

Triple = tuple[float, float, float]


def foot(side: str, z: float = 0, y: float = 0) -> Pose:
    """A foot, offset from where it stands at the start."""
    return on_side(side, foot_at=STANDING[f"{side}_foot_at"] + vec(0, y, z))


def heel(side: str, degrees: float) -> Pose:
    return on_side(side, foot=STANDING[f"{side}_foot"] + (degrees, 0))


def hand(side: str, at: Triple, elbow: Triple) -> Pose:
    """The wrist from the shoulder, and where the elbow points, both as outward, up, forward."""
    flip = vec(SIDES[side], 1, 1)
    return on_side(side, hand_at=flip * at, elbow_towards=flip * elbow)


def guard(side: str) -> Pose:
    fist = on_side(side, fist=1, wrist=(4, 0, 10), shoulder=(2, 4))
    return fist | hand(side, (-0.02, -0.01, 0.25), (0.35, -1, -0.1))


def _hanging(side: str) -> Pose:
    """The standing arm, as IK controls."""
    joints = solve(STANDING).positions
    shoulder, elbow, wrist = (joints[f"{side}_{n}"] for n in ("upper_arm", "lower_arm", "hand"))
    towards = unit(elbow - (shoulder + wrist) / 2)
    return on_side(side, reach=1, hand_at=wrist - shoulder, elbow_towards=towards)


def standing_at(z: float) -> Pose:
    return STANDING | _hanging("left") | _hanging("right") | foot("left", z) | foot("right", z)


@dataclass(frozen=True)
class Leap:
    """The hips' height by time. It is ballistic between the two times named, which are keys."""

    heights: dict[float, float]
    take_off: float
    touch_down: float

    def _height(self, time: float) -> float:
        curve = Curve(list(self.heights), list(self.heights.values()))
        flight = self.touch_down - self.take_off
        climb = (self.heights[self.touch_down] - self.heights[self.take_off]) / flight
        index = list(self.heights).index(self.take_off)
        curve.slopes[index : index + 2, 0] = climb + array((1, -1)) * GRAVITY * flight / 2
        return float(curve(time)[0])

    def applied(self, keyed: Pose, time: float) -> Pose:
        """Replaces the hips' keyed height, and carries the feet up the same arc."""
        arc = max(GRAVITY / 2 * (time - self.take_off) * (self.touch_down - time), 0)
        x, _, z = keyed["hips_at"]
        return added(keyed, both(foot_at=Y * arc)) | pose(hips_at=(x, self._height(time), z))


@dataclass(frozen=True)
class Move:
    name: str
    keys: Timeline
    travel: dict[float, float]  # the root's Z, by time
    leap: Leap | None = None

    def root_at(self, time: float) -> Array:
        return Z * float(Curve(list(self.travel), list(self.travel.values()))(time)[0])

    def pose_at(self, time: float) -> Pose:
        keyed = added(self.keys(time), pose(hips_at=self.root_at(time)))
        if self.leap:
            keyed = self.leap.applied(keyed, time)
        joints = solve(keyed).positions
        return added(keyed, {f"{side}_hand_at": joints[f"{side}_upper_arm"] for side in SIDES})

    def clip(self) -> Clip:
        return Clip(self.name, self.keys.seconds, self.pose_at, root_at=self.root_at)
