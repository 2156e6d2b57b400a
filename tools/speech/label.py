"""Aligns a corpus with its transcripts, and writes it as shards.

They go in the folder of their kind, or in `tune` and `test` for speakers who are held out. The
labels are model-labelled: an earlier recogniser makes them, and nobody corrects them. A recording
with no transcript is left unlabelled, for the teacher.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .align import Realigner
from .corpora import READERS, Utterance, words_of
from .dictionary import DATA, pronunciations
from .network import HOP
from .phones import phone_index
from .shards import UNLABELLED, Labels, Samples, levelled, read_sound, write_shard
from .sounds import pronounced

SHARD_UTTERANCES = 200
# Frames of a recording's own silence that are kept at either end.
MARGIN = 20


class Aligner:
    """An earlier recogniser, with the dictionary for English and espeak-ng for other languages."""

    def __init__(self, weights: BinaryIO) -> None:
        self.realigner, self.ways = Realigner(weights), pronunciations()

    def labels(self, samples: Samples, utterance: Utterance) -> Labels | None:
        if not utterance.text:
            return self.realigner.likeliest(samples)
        if utterance.voice:
            words = [[word] for word in pronounced(utterance.text, utterance.voice)]
        else:
            entries = (self.ways.get(word, []) for word in words_of(utterance.text))
            words = [[[phone_index(phone) for phone in way] for way in ways] for ways in entries]
        return self.realigner.labels(samples, words) if words and all(words) else None


def labelled(aligner: Aligner, utterance: Utterance) -> tuple[Samples, Labels] | None:
    samples = read_sound(utterance.audio)
    labels = aligner.labels(samples, utterance) if samples.any() else None
    if labels is None or not labels.any():
        return None
    speech = np.flatnonzero(labels)
    first, end = max(speech[0] - MARGIN, 0), min(speech[-1] + MARGIN, len(labels))
    if not utterance.text:
        labels[:] = UNLABELLED
    return levelled(samples[first * HOP : end * HOP]), labels[first:end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layout", choices=READERS)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("shards", type=Path)
    weights = str(DATA / "weights.bin")
    parser.add_argument("--weights", type=argparse.FileType("rb"), default=weights)
    args = parser.parse_args()
    aligner = Aligner(args.weights)
    shards: dict[Path, list[Utterance]] = defaultdict(list)
    for index, utterance in enumerate(READERS[args.layout](args.corpus)):
        part = utterance.voice or f"{index // SHARD_UTTERANCES:03}"
        shards[args.shards / utterance.folder / f"{args.corpus.name}-{part}"].append(utterance)
    for path, utterances in shards.items():
        if kept := [pair for utterance in utterances if (pair := labelled(aligner, utterance))]:
            write_shard(path, kept)
        seconds = sum(len(labels) for _, labels in kept) / 100
        print(f"{path}: {len(kept)} of {len(utterances)}, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
