"""Times the sounds of a transcript in any language, by an earlier recogniser's probabilities."""

from typing import BinaryIO

import numpy as np
import torch
from numpy.typing import NDArray

from .network import Recogniser
from .phones import PHONES, SILENCE
from .sounds import MISHEARD, TAUGHT, VOWELS

# The cost of a sound that lasts so few frames. Without it, one that is misheard shrinks to nothing.
BREVITY_COSTS = {3: 5.0, 4: 2.6, 5: 1.2, 6: 0.4, 7: 0.0}
PAUSE_COST = 3.0
# A recording whose speech costs more than this a frame, in log probability, is left out.
MAX_COST = 2.2
# A word's pronunciations, each a list of labels.
Word = list[list[int]]
Scores = NDArray[np.float64]


class Realigner:
    def __init__(self, weights: BinaryIO) -> None:
        self.network = Recogniser(0).eval().requires_grad_(False)
        self.network.unpack(weights)

    def likeliest(self, samples: NDArray[np.float32]) -> NDArray[np.uint8]:
        """Each frame's likeliest phone, with no transcript."""
        return np.asarray(self.network.hear(torch.from_numpy(samples)).argmax(-1), np.uint8)

    def labels(self, samples: NDArray[np.float32], words: list[Word]) -> NDArray[np.uint8] | None:
        """None if the recording does not fit the words."""
        chances = self.network.hear(torch.from_numpy(samples))
        scores = ((TAUGHT + 0.25 * MISHEARD) @ chances.T + 1e-4).log().double().numpy()
        labels = best_path(scores, words)
        if labels is None:
            return None
        costs = chances.amax(1).log().numpy() - scores[labels, np.arange(len(labels))]
        return labels if costs.sum() < MAX_COST * np.count_nonzero(labels) else None


def brevity(label: int) -> float:
    """A factor on BREVITY_COSTS. English is heard well enough to do without them."""
    return 0.01 if label < len(PHONES) else 1.0 if label in VOWELS else 0.5


def best_path(scores: Scores, words: list[Word]) -> NDArray[np.uint8] | None:
    """The Viterbi algorithm, a sound at a time. `scores` is label by frame."""
    sums = np.pad(scores.cumsum(1), ((0, 0), (1, 0)))
    count = scores.shape[1]
    # Each sound has its label, its best score for each end, and the sounds that may lead to it.
    sounds: list[tuple[int, Scores, list[int]]] = [(SILENCE, sums[SILENCE], [])]

    def entering(label: int, sources: list[int]) -> Scores:
        return np.asarray(np.max([sounds[source][1] for source in sources], 0) - sums[label])

    def add(label: int, sources: list[int]) -> list[int]:
        best = np.full(count + 1, -np.inf)
        entered = np.maximum.accumulate(entering(label, sources))
        for frames, cost in BREVITY_COSTS.items():
            best[frames:] = np.maximum(best[frames:], entered[:-frames] - cost * brevity(label))
        sounds.append((label, best + sums[label] - PAUSE_COST * (label == SILENCE), sources))
        return [len(sounds) - 1]

    ends = [0]
    for word in words:
        starts, ends = ends, []
        for way in word:
            last = starts
            for label in way:
                last = add(label, last)
            ends += last
        ends = ends + add(SILENCE, ends)
    labels, end = np.full(count, SILENCE, np.uint8), count
    while index := max(ends, key=lambda source: sounds[source][1][end]):
        label, best, ends = sounds[index]
        if best[end] == -np.inf:
            return None
        costs = np.interp(end - np.arange(end), [*BREVITY_COSTS], [*BREVITY_COSTS.values()], np.inf)
        start = int((entering(label, ends)[:end] - costs * brevity(label)).argmax())
        labels[start:end], end = label, start
    return labels if labels.any() else None
