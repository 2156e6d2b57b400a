"""What the teacher and the recogniser both learn from: the shards, and the loss on their labels."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor

from .augment import MIX, Batches
from .network import Listener
from .phones import PHONES, SILENCE
from .shards import UNLABELLED, read_shard
from .sounds import LABEL_OF, LOOK_ALIKE, TAUGHT

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# These sounds of other languages count for more, as it shows most when they are missed.
STRESSED = {"y": 3.0, "ø": 3.0, "œ": 2.5, "o": 1.6, "ɔ": 1.8, "u": 1.8, "f": 1.7, "v": 2.0}
# Added to a label's probability, so that a label that is plainly wrong teaches little.
DOUBT = 1e-3
# Seconds between reports of the accuracy.
REPORT_EVERY = 60


def read(shard: Path) -> tuple[Tensor, Tensor]:
    samples, labels = map(torch.from_numpy, read_shard(shard))
    return samples.half().to(DEVICE), labels.to(DEVICE)


class Lessons:
    def __init__(self, folder: Path, batch: int) -> None:
        torch.set_float32_matmul_precision("high")
        self.paths = sorted(path for name in MIX for path in (folder / name).glob("*.npz"))
        with ThreadPoolExecutor() as pool:
            sounds, labels = zip(*pool.map(read, self.paths), strict=True)
            self.held_out = [*pool.map(read, sorted((folder / "tune").glob("*.npz")))]
        self.sounds = dict(zip(self.paths, sounds, strict=True))
        self.batches = Batches(self.sounds, batch)
        self.labels = torch.cat([*labels, labels[0].new_full((1,), SILENCE)]).long()
        # For each label, its own phones and those that look like them.
        self.allowed = torch.ones(UNLABELLED + 1, 2, len(PHONES), device=DEVICE)
        self.allowed[: len(TAUGHT)] = torch.stack([TAUGHT, LOOK_ALIKE], 1)
        self.weights = torch.ones(UNLABELLED + 1, device=DEVICE)
        for symbol, weight in STRESSED.items():
            self.weights[LABEL_OF[symbol]] = weight
        print(f"{len(self.labels) / 360_000:.2f} h", flush=True)

    def attempt(self, listener: Listener) -> tuple[Tensor, Tensor]:
        """A listener's probabilities for a new batch, and the numbers of its frames."""
        features, numbers = self.batches.draw(listener)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            return listener(features).float().softmax(-1), numbers

    def label_losses(self, chances: Tensor, numbers: Tensor) -> Tensor:
        """For each frame. Half is for the label's phones, and half for any that look like them."""
        right = (chances[:, :, None] * self.allowed[self.labels[numbers]]).sum(-1)
        return -(right + DOUBT).log().mean(-1)

    def mean(self, losses: Tensor, numbers: Tensor) -> Tensor:
        return (losses * self.weights[self.labels[numbers]]).mean()

    @torch.no_grad()
    def accuracy(self, hear: Callable[[Tensor], Tensor]) -> str:
        """The share of speech frames that get their viseme, in English and in other languages."""
        guessed = torch.cat([hear(samples).argmax(-1) for samples, _ in self.held_out])
        labels = torch.cat([labels for _, labels in self.held_out]).long()
        right, is_foreign = self.allowed[labels, 1, guessed], labels >= len(PHONES)
        return f"{right[(labels > 0) & ~is_foreign].mean():.3f}, {right[is_foreign].mean():.3f}"

    def steps(self, listener: Listener, seconds: float) -> Iterator[float]:
        """Yields each step's share of the highest learning rate, until the time is up."""
        began, step, reports = time.monotonic(), 0, 0
        while True:
            elapsed = time.monotonic() - began
            if elapsed >= min(seconds, (reports + 1) * REPORT_EVERY):
                print(f"{step} steps: held out {self.accuracy(listener.eval().hear)}", flush=True)
                reports += 1
            if elapsed >= seconds:
                return
            listener.train().zero_grad()
            step += 1
            yield min(step / 200, 1 - elapsed / seconds)
