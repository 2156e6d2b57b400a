"""Aligns a corpus with its transcripts, and writes it as shards.

They go in the folders `english` and `foreign`, or `tune` and `test` for speakers who are held out.
The labels are model-labelled: an aligner makes them, and nobody corrects them.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pocketsphinx import Decoder

from .align import Realigner
from .corpora import READERS, Utterance, words_of
from .dictionary import pronunciations
from .network import HOP
from .phones import SILENCE, phone_index
from .shards import Labels, Samples, levelled, read_sound, write_shard
from .sounds import pronounced

SHARD_UTTERANCES = 200
# Frames of a recording's own silence that are kept at either end.
MARGIN = 20


class Aligner:
    """PocketSphinx, which knows only English but needs no earlier recogniser."""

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

    def labels(self, samples: Samples, utterance: Utterance) -> Labels | None:
        """None if a word is unknown, or the recording does not fit them."""
        words = words_of(utterance.text)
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


class OwnAligner:
    """An earlier recogniser, with the dictionary for English and espeak-ng for other languages."""

    def __init__(self, weights: BinaryIO) -> None:
        self.realigner, self.ways = Realigner(weights), pronunciations()

    def labels(self, samples: Samples, utterance: Utterance) -> Labels | None:
        if utterance.voice:
            words = [[word] for word in pronounced(utterance.text, utterance.voice)]
        else:
            entries = (self.ways.get(word, []) for word in words_of(utterance.text))
            words = [[[phone_index(phone) for phone in way] for way in ways] for ways in entries]
        return self.realigner.labels(samples, words) if words and all(words) else None


def labelled(aligner: Aligner | OwnAligner, utterance: Utterance) -> tuple[Samples, Labels] | None:
    samples = read_sound(utterance.audio)
    labels = aligner.labels(samples, utterance) if samples.any() else None
    if labels is None:
        return None
    speech = np.flatnonzero(labels)
    first, end = max(speech[0] - MARGIN, 0), min(speech[-1] + MARGIN, len(labels))
    return levelled(samples[first * HOP : end * HOP]), labels[first:end]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layout", choices=READERS)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("--weights", type=argparse.FileType("rb"), help="align with these")
    args = parser.parse_args()
    aligner = OwnAligner(args.weights) if args.weights else Aligner()
    shards: dict[Path, list[Utterance]] = defaultdict(list)
    for index, utterance in enumerate(READERS[args.layout](args.corpus)):
        if utterance.voice and not args.weights:
            parser.error("a language other than English needs --weights")
        if utterance.voice:
            folder = "foreign" if utterance.use == "train" else utterance.use
            stem = f"{folder}/{args.layout}-{utterance.voice}"
        else:
            is_held_out = args.layout == "common_voice" and index < SHARD_UTTERANCES
            folder = "tune" if is_held_out else "english"
            stem = f"{folder}/{args.layout}-{index // SHARD_UTTERANCES:03}"
        shards[args.shards / stem].append(utterance)
    for path, utterances in shards.items():
        if kept := [pair for utterance in utterances if (pair := labelled(aligner, utterance))]:
            write_shard(path, kept)
        seconds = sum(len(labels) for _, labels in kept) / 100
        print(f"{path}: {len(kept)} of {len(utterances)}, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
