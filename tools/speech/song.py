"""Makes song and acted speech from the shards of read speech, with the WORLD vocoder.

A song holds its vowels on notes, with slides and vibrato. Acted speech is higher, wider in its
pitch and more strained. The labels follow the frames that they were given to.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path
from zlib import crc32

import numpy as np
import pyworld  # type: ignore[import-not-found]
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from .augment import FAVOURED, PLENTY
from .network import HOP, RATE
from .phones import SILENCE, phone_index
from .rounding import rounded
from .shards import UNLABELLED, Labels, Samples, levelled, read_shard, write_shard
from .sounds import LABEL_OF, VOWELS

Curve = NDArray[np.float64]
PIECE_FRAMES = 300
HUMMED = (phone_index("M"), phone_index("N"), LABEL_OF["m"], LABEL_OF["n"], LABEL_OF["ŋ"])
# A schwa takes the shape of its neighbours, and many Americans say AO as AA, so a held one would
# teach the wrong vowel.
UNHELD = (phone_index("AX"), phone_index("AO"), *(LABEL_OF[symbol] for symbol in "əʌɒ"))
SONOROUS = [*VOWELS, *HUMMED, *map(phone_index, ("L", "R", "W", "Y", "NG"))]
SONOROUS += [LABEL_OF[symbol] for symbol in "lrwj"]
# For each folder of shards, how many times over it is sung, and how many times acted.
SOURCES = {"foreign": (0.9, 1.0), "english": (0.15, 0.15), "singers": (1.0, 0.0)}


def drift(random: Generator, count: int, frames: float) -> Curve:
    """Smooth noise with a deviation of about 1."""
    return np.asarray(gaussian_filter1d(random.normal(size=count), frames) * (3.5 * frames) ** 0.5)


def sung(random: Generator, labels: Labels, pitch: Curve) -> tuple[Curve, Curve]:
    """For each frame of the song, its place in the speech and its semitones above the key."""
    places: list[Curve] = []
    notes: list[Curve] = []
    beat, vibrato = random.uniform(14, 40), random.uniform(0, 1) ** 2
    note, start = 0, 0
    for label, run in groupby(labels):
        count = len(list(run))
        is_voiced = (pitch[start : start + count] > 0).mean() > 0.7
        if label in VOWELS and label not in UNHELD and count >= 5 and is_voiced:
            length = max(count, int(beat * random.choice([0.6, 1, 1, 1, 2, 2, 3, 4])))
            corners = np.array([0, 0.38 * count, 0.62 * count, count - 1])
            edge = min(0.55 * count, 0.4 * length)
            place = np.interp(np.arange(length), [0, edge, length - 1 - edge, length - 1], corners)
            note = int(np.clip(note + random.integers(-4, 5), -6, 7))
            tune = np.full(length, float(note))
            if length > 30 and random.random() < 0.35:
                tune[random.integers(12, length - 12) :] += random.choice([-4, -2, -1, 1, 2, 5])
            swing = np.sin(np.arange(length) * random.uniform(0.3, 0.42))
            tune += 1.5 * vibrato * swing * np.clip(np.arange(length) / 20 - 0.5, 0, 1)
        else:
            length = int(count * random.uniform(1, 2.4 if label in HUMMED else 1.5))
            place, tune = np.linspace(0, count - 1, length), np.full(length, float(note))
        places.append(start + place)
        notes.append(tune)
        start += count
    return np.concatenate(places), gaussian_filter1d(np.concatenate(notes), random.uniform(1.5, 3))


def performed(
    random: Generator, samples: Samples, labels: Labels, is_song: bool
) -> tuple[Samples, Labels] | None:
    sound = samples.astype(np.float64)
    pitch, times = pyworld.dio(sound, RATE, frame_period=10, allowed_range=0.2)
    if np.count_nonzero(pitch) < 50:
        return None
    envelope = np.log(pyworld.cheaptrick(sound, pitch, times, RATE) + 1e-14)
    usual = np.median(pitch[pitch > 0])
    envelope, labels = rounded(random, envelope, labels, usual)
    if is_song:
        places, tune = sung(random, labels, pitch)
        key = min(usual * random.uniform(0.9, 2.2), random.uniform(330, 500))
        new_pitch = key * 2 ** ((tune + 0.12 * drift(random, len(places), 4)) / 12)
    else:
        places = np.arange(0, len(labels) - 1, random.uniform(0.8, 1.2))
        contour = np.clip(pitch[places.round().astype(int)] / usual, 0.6, 1.6)
        key = min(usual * random.uniform(0.9, 2.3), 400)
        new_pitch = key * contour ** random.uniform(1, 1.8)
    nearest, before, count = places.round().astype(int), places.astype(int), len(places)
    share = (places - before)[:, None]
    envelope = envelope[before] * (1 - share) + envelope[before + 1] * share
    labels, voiced = labels[nearest], pitch[nearest] > 0
    # A raised voice opens the jaw, which lifts the first formant, and is brighter.
    bins = np.arange(envelope.shape[1])
    hz, effort = bins * RATE / 2 / bins[-1], random.uniform(0, 1)
    source = bins / (1 + 0.24 * effort * np.exp(-hz / 900))
    envelope = envelope[:, source.round().astype(int)]
    tilt = random.uniform(-1.5, 2) if is_song else 3 * effort
    colour = tilt * np.clip(np.log2((hz + 1) / 400) / 2.5, 0, 1)
    ring = random.uniform(0, 2) * np.exp(-(((hz - random.uniform(2600, 3400)) / 500) ** 2))
    envelope += gaussian_filter1d(voiced * 1.0, 1.5)[:, None] * (colour + is_song * ring)
    if is_song:
        # A singer's vowels are about as loud as each other, and never quite still.
        level = np.log(np.exp(envelope).sum(1))
        held = np.isin(labels, VOWELS) & voiced
        lift = np.clip(np.quantile(level, 0.8) - level, -2, 2.5) * held * random.uniform(0.3, 0.9)
        envelope += (gaussian_filter1d(lift, 3) + 0.35 * drift(random, count, 12))[:, None]
        for _ in range(3):
            envelope += 0.25 * drift(random, count, 8)[:, None] * drift(random, len(bins), 18)
    breath = np.interp(hz, [0, 3000, 8000], [-60, random.uniform(-25, -4), 0])
    breath = 10 ** (breath * (voiced & np.isin(labels, SONOROUS))[:, None] / 20)
    breath[:, hz < 1000] *= np.where(voiced, 0.1, 1)[:, None]
    parts = (new_pitch * voiced, np.exp(envelope), breath)
    made = pyworld.synthesize(*map(np.ascontiguousarray, parts), RATE, 10)
    # The vocoder times a frame by its start.
    made = np.pad(made, (HOP // 2, HOP))[: count * HOP]
    return levelled(made.astype(np.float32)), labels


def perform_shard(path: Path) -> None:
    """Writes the song and the acted speech that are made from one shard."""
    random = np.random.default_rng(crc32(path.stem.encode()))
    samples, labels = read_shard(path)
    if UNLABELLED in labels:
        return
    onsets = np.flatnonzero((labels[:-1] == SILENCE) & (labels[1:] != SILENCE))
    favour = FAVOURED.get(path.stem.rpartition("-")[2], 1)
    pieces = favour * min(len(samples), PLENTY) / HOP / PIECE_FRAMES
    for kind, times in zip(("song", "acted"), SOURCES[path.parent.name], strict=True):
        made = []
        for onset in random.choice(onsets, round(pieces * times)):
            first = max(onset - 10, 0)
            sound = samples[first * HOP : (first + PIECE_FRAMES) * HOP]
            made.append(performed(random, sound, labels[first:][:PIECE_FRAMES], kind == "song"))
        if kept := [piece for piece in made if piece]:
            write_shard(path.parent.parent / kind / path.stem, kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path)
    shards = parser.parse_args().shards
    paths = [path for folder in SOURCES for path in (shards / folder).glob("*.npz")]
    with ProcessPoolExecutor() as pool:
        list(pool.map(perform_shard, paths))


if __name__ == "__main__":
    main()
