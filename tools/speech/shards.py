"""A shard is NAME.flac, utterances end to end at one level, and NAME.npz, each 10 ms's label."""

from math import gcd
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

from .network import RATE

# The label of a frame that has none. Only the teacher says what it holds.
UNLABELLED = 255
Samples = NDArray[np.float32]
Labels = NDArray[np.uint8]


def read_sound(path: Path) -> Samples:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    common = gcd(rate, RATE)
    return np.asarray(resample_poly(samples.mean(1), RATE // common, rate // common), np.float32)


def levelled(samples: Samples) -> Samples:
    gain = min(0.06 / (samples.std() + 1e-9), 0.95 / (np.abs(samples).max() + 1e-9))
    return np.asarray(samples * gain, np.float32)


def read_shard(path: Path) -> tuple[Samples, Labels]:
    samples = soundfile.read(path.with_suffix(".flac"), dtype="float32")[0]
    return samples, np.load(path.with_suffix(".npz"))["labels"]


def write_shard(stem: Path, pieces: list[tuple[Samples, Labels]]) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    samples, labels = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    soundfile.write(stem.with_suffix(".flac"), samples, RATE, compression_level=0)
    np.savez_compressed(stem, labels=labels)
