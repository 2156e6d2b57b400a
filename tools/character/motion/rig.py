"""Turns a pose of controls into joint transforms, with IK for the legs and optionally the arms."""

from dataclasses import dataclass

import numpy as np

from ..maths import (
    Array,
    X,
    Y,
    Z,
    basis,
    euler,
    length,
    lerp,
    quaternion,
    slerp,
    smoothstep,
    turn,
    unit,
    vec,
)
from ..skeleton import ANKLE, BALL, FINGERS, HEEL, JOINTS, SIDES, TOE_TIP
from .controls import Pose, on_side

# Past this much heel lift the foot rolls onto the tips of the toes.
MAX_TOE_BEND = 42.0
# The middle of the palm from the wrist, with Z along the fingers and Y out of the back of the hand.
PALM = vec(0, -0.019, 0.065)
# Curl of each finger's three joints in a fist, and the exponent that makes it lead or trail.
_FIST_CURL = (80.0, 88.0, 62.0)
_CURL_ORDER = {"index": 1.4, "middle": 1.15, "ring": 1.0, "little": 0.88}
_FINGER_SPREAD = {"index": 7.0, "middle": 1.0, "ring": -5.0, "little": -12.0}


@dataclass
class Posture:
    """Character-space transforms. Rotations are relative to the design pose."""

    positions: dict[str, Array]
    rotations: dict[str, Array]

    def locate(self, name: str) -> Array:
        """Where a joint is, given that its parent has been placed."""
        parent = JOINTS[name].parent
        assert parent is not None
        return self.carry(parent, JOINTS[name].design)

    def carry(self, name: str, design_point: Array) -> Array:
        return self.positions[name] + self.rotations[name] @ (design_point - JOINTS[name].design)

    def place(self, name: str, rotation: Array) -> Array:
        self.positions[name] = self.locate(name)
        self.rotations[name] = rotation
        return rotation


def _two_bone(
    chain: tuple[str, str, str], start: Array, target: Array, hinge: Array, bend_sign: float
) -> tuple[Array, Array]:
    """Rotations of a limb's two bones. Knees have a `bend_sign` of -1 and elbows of 1."""
    first, second, third = (JOINTS[name].design for name in chain)
    upper, lower = length(second - first), length(third - second)
    distance = min(length(target - start), upper + lower)
    _, along, across = basis(target - start, hinge).T
    ahead = (upper**2 - lower**2 + distance**2) / (2 * distance)
    middle = along * ahead + across * bend_sign * np.sqrt(max(upper**2 - ahead**2, 0))
    axis = np.cross(along, across)
    return (
        basis(middle, axis) @ basis(second - first, X).T,
        basis(along * distance - middle, axis) @ basis(third - second, X).T,
    )


def roll_foot(pitch: float) -> tuple[Array, float]:
    """The ankle relative to `foot_at`, and the toes' pitch, as the foot rolls without slipping."""
    origin = BALL * vec(1, 0, 1)
    if pitch < 0:
        return HEEL + turn(X, pitch) @ (ANKLE - HEEL) - origin, pitch
    excess = max(pitch - MAX_TOE_BEND, 0)
    toes = excess**2 / (excess + 8)  # eases in, so that the ankle's path has no corner
    ball = TOE_TIP + turn(X, toes) @ (BALL - TOE_TIP)
    return ball + turn(X, pitch) @ (ANKLE - BALL) - origin, toes


def _place_leg(body: Posture, pose: Pose, side: str) -> None:
    chain = (f"{side}_upper_leg", f"{side}_lower_leg", f"{side}_foot")
    foot_at, (pitch, toes_out) = pose[f"{side}_foot_at"], pose[f"{side}_foot"]
    heading = turn(Y, toes_out * SIDES[side])
    ankle, toes = roll_foot(pitch)
    hip, target = body.locate(chain[0]), foot_at + heading @ ankle
    facing = turn(Y, 0.7 * toes_out * SIDES[side] + 0.3 * pose["hips"][1])
    splay = turn(hip - target, pose[f"{side}_knee"][0] * SIDES[side])
    upper, lower = _two_bone(chain, hip, target, splay @ facing @ X, -1)
    body.place(chain[0], upper)
    body.place(chain[1], lower)
    body.place(chain[2], heading @ turn(X, pitch))
    airborne = smoothstep(0, 0.22, foot_at[1])
    body.place(f"{side}_toes", heading @ turn(X, float(lerp(toes, pitch, airborne))))


def _arm_rotations(body: Posture, pose: Pose, side: str) -> tuple[Array, Array]:
    sign = SIDES[side]
    forward, out, twist = pose[f"{side}_arm"]
    swing = turn(X, -forward) @ turn(Z, out * sign) @ turn(Y, -twist * sign)
    upper = body.rotations["upper_chest"] @ swing
    bend = turn(X, -pose[f"{side}_elbow"][0])
    reach = pose[f"{side}_reach"][0]
    if reach > 0:
        chain = (f"{side}_upper_arm", f"{side}_lower_arm", f"{side}_hand")
        start, target = body.locate(chain[0]), pose[f"{side}_hand_at"]
        hinge = np.cross(target - start, pose[f"{side}_elbow_towards"])
        ik_upper, ik_lower = _two_bone(chain, start, target, hinge, 1)
        upper, bend = slerp(upper, ik_upper, reach), slerp(bend, ik_upper.T @ ik_lower, reach)
    return upper, upper @ bend


def hand_on(side: str, position: Array, rotation: Array) -> Pose:
    """The controls that put a palm in a place. `rotation` is from the axes of `PALM`."""
    designed = np.column_stack([-SIDES[side] * Z, SIDES[side] * X, -Y])
    return on_side(side, hand_at=position - rotation @ PALM, hand_turn=rotation @ designed.T)


def _place_arm(body: Posture, pose: Pose, side: str) -> None:
    sign = SIDES[side]
    up, forward = pose[f"{side}_shoulder"]
    shrug = turn(Y, -forward * sign) @ turn(Z, up * sign)
    body.place(f"{side}_shoulder", body.rotations["upper_chest"] @ shrug)
    upper, lower = _arm_rotations(body, pose, side)
    bend, tilt, twist = pose[f"{side}_wrist"]
    body.place(f"{side}_upper_arm", upper)
    if f"{side}_hand_turn" in pose:
        hand = pose[f"{side}_hand_turn"].reshape(3, 3)
        _, y, _, w = quaternion(lower.T @ hand)
        roll = float(np.degrees(0.6 * np.sin(2 * np.arctan2(y, w))))
        body.place(f"{side}_lower_arm", lower @ turn(Y, roll))
        body.place(f"{side}_hand", hand)
        return
    # The forearm takes half of the twist, so that the wrist does not pinch.
    half_twist = turn(Y, -twist * sign / 2)
    forearm = body.place(f"{side}_lower_arm", lower @ half_twist)
    hand = forearm @ half_twist @ turn(Z, -bend * sign) @ turn(X, -tilt)
    flatness, yaw = pose[f"{side}_palm_down"]
    flat = turn(Y, (yaw - 90) * sign) @ turn(Z, 90 * sign)
    body.place(f"{side}_hand", slerp(hand, flat, flatness))


def _place_fingers(body: Posture, side: str, fist: float) -> None:
    sign, hand = SIDES[side], body.rotations[f"{side}_hand"]
    for name, order in _CURL_ORDER.items():
        fanned = np.degrees(np.arctan(FINGERS[name].direction[2]))
        rotation = hand @ turn(X, -float(lerp(_FINGER_SPREAD[name], 0, min(fist * 3, 1))))
        for segment, curl in zip(FINGERS[name].segments, _FIST_CURL, strict=True):
            rotation = rotation @ turn(Z, -sign * curl * fist**order)
            body.place(f"{side}_{name}_{segment}", rotation @ turn(X, fanned * fist))
    thumb = FINGERS["thumb"]
    flex_axis = unit(np.cross(thumb.direction, vec(-0.55, -0.2, -0.8))) * vec(1, sign, sign)
    rotation = hand @ turn(Y, -sign * float(lerp(-24, 30, fist**0.6)))
    for segment, curl in zip(thumb.segments, (14, 38, 50), strict=True):
        rotation = body.place(f"{side}_thumb_{segment}", rotation @ turn(flex_axis, curl * fist))


def solve(pose: Pose) -> Posture:
    """Places every joint except the ponytail's, the jaw and the eyes."""
    hips, chest, head = (euler(*pose[name]) for name in ("hips", "chest", "head"))
    body = Posture(
        {"root": vec(0, 0, 0), "hips": JOINTS["hips"].design + pose["hips_at"]},
        {"root": euler(0, 0, 0), "hips": hips},
    )
    for name, share in (("spine", 0.35), ("chest", 0.72), ("upper_chest", 1.0)):
        body.place(name, slerp(hips, chest, share))
    body.place("neck", slerp(chest, head, 0.45))
    body.place("head", head)
    for side in SIDES:
        _place_leg(body, pose, side)
        _place_arm(body, pose, side)
        _place_fingers(body, side, max(pose[f"{side}_fist"][0], 0))
    return body
