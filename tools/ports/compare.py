"""Compares the joints and morphs that a port printed with a trace of the same scene here."""

import argparse
import json
import math
import struct
import sys
from pathlib import Path
from typing import Any

#: The farthest that a joint may be from its place in the trace, in metres.
JOINT_TOLERANCE = 0.001
MORPH_TOLERANCE = 0.001


def single(numbers: list[float]) -> tuple[float, ...]:
    """Rounds numbers to the 32-bit floats that they were printed from."""
    layout = f"{len(numbers)}f"
    return struct.unpack(layout, struct.pack(layout, *numbers))


def gaps(wanted: dict[str, Any], found: dict[str, Any]) -> tuple[float, float]:
    """Returns one character's largest errors in a joint and in a morph.

    A host may lack the nodes that are no bones, but must have half of the joints.
    """
    joints = wanted["joints"].keys() & found["joints"].keys()
    if 2 * len(joints) < len(wanted["joints"]):
        sys.exit(f"the port has {len(joints)} of {len(wanted['joints'])} joints")
    joint = max(
        math.dist(single(wanted["joints"][name]), single(found["joints"][name])) for name in joints
    )
    if "morphs" not in found:
        return joint, 0.0
    weights = wanted.get("morphs", {})
    names = weights.keys() | found["morphs"].keys()
    return joint, max(
        (abs(weights.get(name, 0) - found["morphs"].get(name, 0)) for name in names), default=0.0
    )


def main() -> None:
    """Prints the largest differences, and fails if they are too large."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="what to call the port in the report")
    parser.add_argument("trace", type=Path)
    parser.add_argument("port", type=Path)
    arguments = parser.parse_args()
    joint = morph = 0.0
    ticks = 0
    with (
        arguments.trace.open(encoding="utf-8") as trace,
        arguments.port.open(encoding="utf-8") as port,
    ):
        for lines in zip(trace, port, strict=True):
            wanted, found = (json.loads(line)["characters"] for line in lines)
            for name, character in wanted.items():
                joint, morph = map(max, (joint, morph), gaps(character, found[name]))
            ticks += 1
    verdict = "the same bits" if joint == 0 else f"within {1000 * joint:.4f} mm"
    print(f"{arguments.name}: {ticks} ticks, joints {verdict}, morphs within {morph:.5f}")
    if ticks == 0 or joint > JOINT_TOLERANCE or morph > MORPH_TOLERANCE:
        sys.exit(f"{arguments.name} does not match the trace")


if __name__ == "__main__":
    main()
