"""Aligns a corpus with its transcripts, and writes it as shards for training.

A shard is NAME.opus, utterances end to end at one level, and NAME.npz, the phone of each 10 ms.
The labels are model-labelled: pocketsphinx makes them, and nobody corrects them.
"""

import argparse
import re
import tempfile
from itertools import islice
from math import gcd
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from pocketsphinx import Decoder
from scipy.signal import resample_poly

from .corpora import READERS, Utterance
from .dictionary import pronunciations
from .phones import SILENCE, phone_index

RATE = 16_000
HOP = 160
SHARD_UTTERANCES = 200
# Frames of a recording's own silence that are kept at either end.
MARGIN = 20
# About 24 kbit/s, so that shards are small enough to send to a machine with a GPU.
COMPRESSION = 0.928

Samples = NDArray[np.float32]
Labels = NDArray[np.uint8]


class Aligner:
    def __init__(self) -> None:
        self.ways = {
            word if index == 0 else f"{word}({index + 1})": way
            for word, ways in pronunciations().items()
            for index, way in enumerate(ways)
        }
        with tempfile.NamedTemporaryFile("w") as file:
            for word, way in self.ways.items():
                print(word, re.sub(r"\d", "", " ".join(way)), file=file)
            file.flush()
            self.decoder = Decoder(dict=file.name, lm=None, bestpath=False, loglevel="FATAL")

    def labels(self, samples: Samples, words: list[str]) -> Labels | None:
        """None if a word is unknown, or the recording does not fit them."""
        if not words or any(word not in self.ways for word in words):
            return None
        raw = (samples * (0.7 * 32767 / np.abs(samples).max())).astype(np.int16).tobytes()
        try:
            self.decoder.set_align_text(" ".join(words))
            self.decode(raw)
            self.decoder.set_alignment()
            self.decode(raw)
        except RuntimeError:
            return None
        labels = np.full(len(samples) // HOP, SILENCE, dtype=np.uint8)
        found = 0
        for word in self.decoder.get_alignment():
            found += word.name in self.ways
            for phone, stressed in zip(word, self.ways.get(word.name, []), strict=False):
                labels[phone.start : phone.start + phone.duration] = phone_index(stressed)
        return labels if found == len(words) else None

    def decode(self, raw: bytes) -> None:
        self.decoder.start_utt()
        self.decoder.process_raw(raw, full_utt=True)
        self.decoder.end_utt()


def read(path: Path) -> Samples:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    common = gcd(rate, RATE)
    return np.asarray(resample_poly(samples.mean(1), RATE // common, rate // common), np.float32)


def labelled(aligner: Aligner, utterance: Utterance) -> tuple[Samples, Labels] | None:
    samples = read(utterance.audio)
    labels = aligner.labels(samples, utterance.words) if samples.any() else None
    if labels is None:
        return None
    speech = np.flatnonzero(labels)
    first, end = max(speech[0] - MARGIN, 0), min(speech[-1] + MARGIN, len(labels))
    kept = samples[first * HOP : end * HOP]
    gain = min(0.06 / kept.std(), 0.95 / np.abs(kept).max())
    return (kept * gain).astype(np.float32), labels[first:end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layout", choices=READERS)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("shards", type=Path)
    args = parser.parse_args()
    args.shards.mkdir(parents=True, exist_ok=True)
    aligner, utterances, number = Aligner(), READERS[args.layout](args.corpus), 0
    while batch := list(islice(utterances, SHARD_UTTERANCES)):
        stem = args.shards / f"{args.corpus.name}-{number:03}"
        number += 1
        try:
            # Claims the shard, so that several of these can run at once.
            stem.with_suffix(".opus").touch(exist_ok=False)
        except FileExistsError:
            continue
        kept = [pair for utterance in batch if (pair := labelled(aligner, utterance))]
        samples = np.concatenate([samples for samples, _ in kept])
        with soundfile.SoundFile(
            stem.with_suffix(".opus"),
            "w",
            RATE,
            1,
            "OPUS",
            None,
            "OGG",
            compression_level=COMPRESSION,
        ) as file:
            for start in range(0, len(samples), RATE):
                file.write(samples[start : start + RATE])
        np.savez_compressed(stem, labels=np.concatenate([labels for _, labels in kept]))
        print(f"{stem.name}: {len(kept)} of {len(batch)}, {len(samples) / RATE:.0f} s", flush=True)


if __name__ == "__main__":
    main()
