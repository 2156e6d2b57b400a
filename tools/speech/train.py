"""Trains the recogniser on the shards in a folder, and writes its weights."""

import argparse
import random
import time
from collections import deque
from pathlib import Path

import torch
from torch import Tensor, nn

from .augment import MIX, Batches
from .network import Recogniser, features_of
from .phones import PHONES
from .shards import read_shard
from .sounds import LABEL_OF, LOOK_ALIKE, TAUGHT

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# On a processor, making a batch takes a fifth as long as learning from it, so each serves twice.
BATCH, USES = (192, 1) if DEVICE == "cuda" else (12, 2)
POOL = 64
HAS_HALVES = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
# These sounds of other languages count for more, as it shows most when they are missed.
STRESSED = {"y": 4.5, "ø": 4.5, "œ": 3.5, "o": 1.8, "ɔ": 2.0, "u": 1.8, "f": 2.0, "v": 2.5}
# Added to a label's probability, so that a label that is plainly wrong teaches little.
DOUBT = 1e-3


def read(shard: Path) -> tuple[Tensor, Tensor]:
    samples, labels = map(torch.from_numpy, read_shard(shard))
    return samples.half().to(DEVICE), labels.to(DEVICE)


@torch.no_grad()
def accuracy(network: Recogniser, held_out: list[tuple[Tensor, Tensor]]) -> str:
    """The share of speech frames that get their viseme, in English and in other languages."""
    guessed = torch.cat([network.eval()(frames)[0].argmax(-1) for frames, _ in held_out]).cpu()
    network.train()
    labels = torch.cat([labels for _, labels in held_out]).long().cpu()
    right, is_foreign = LOOK_ALIKE[labels, guessed].float(), labels >= len(PHONES)
    return f"{right[(labels > 0) & ~is_foreign].mean():.3f}, {right[is_foreign].mean():.3f}"


class Muon:
    """Steps along the orthogonalised momentum, which needs fewer steps than Adam does.

    PyTorch's own works in 16 bits, which most processors are very slow at.
    """

    def __init__(self, matrices: list[Tensor]) -> None:
        self.matrices = [(matrix, len(matrix) > len(matrix.T)) for matrix in matrices]
        self.momentum = torch.zeros((), device=DEVICE)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        slopes = torch.stack([one.grad.T if tall else one.grad for one, tall in self.matrices])
        self.momentum = 0.95 * self.momentum + slopes
        steps = slopes + 0.95 * self.momentum
        steps = steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-7)
        for _ in range(5):
            gram = steps @ steps.mT
            steps = 3.4445 * steps + (-4.775 * gram + 2.0315 * gram @ gram) @ steps
        size = 0.2 * steps.shape[2] ** 0.5
        for (matrix, tall), step in zip(self.matrices, steps, strict=True):
            matrix.mul_(1 - 0.05 * rate).sub_(step.T if tall else step, alpha=rate * size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seconds", type=float, default=300, help="how long to train")
    parser.add_argument("--dropout", type=float, default=0.1)
    parser.add_argument("--rate", type=float, default=4e-3, help="the highest learning rate")
    parser.add_argument("--start", type=argparse.FileType("rb"), help="weights to go on from")
    parser.add_argument("--seed", type=int, default=0, help="give each run its own")
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    random.seed(0)
    torch.set_flush_denormal(True)
    paths = sorted(path for folder in MIX for path in (args.shards / folder).glob("*.npz"))
    batches = Batches({path: read(path) for path in paths}, BATCH)
    tuning = map(read, sorted((args.shards / "tune").glob("*.npz")))
    held_out = [(features_of(samples), labels) for samples, labels in tuning]
    network = Recogniser(args.dropout).to(DEVICE)
    print(f"{len(batches.labels) / 360_000:.2f} h")
    if args.start:
        network.unpack(args.start)
        print(f"held out {accuracy(network, held_out)}", flush=True)
    matrices = [layer.weight for block in network.blocks for layer in (block.widen, block.narrow)]
    others = [own for own in network.parameters() if all(own is not one for one in matrices)]
    muon, adam = Muon(matrices), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)
    pool = deque([batches.draw()], maxlen=POOL)
    allowed, weights = torch.stack([TAUGHT, LOOK_ALIKE], 1).to(DEVICE), torch.ones(len(TAUGHT))
    for symbol, weight in STRESSED.items():
        weights[LABEL_OF[symbol]] = weight

    def loss_of(frames: Tensor, labels: Tensor) -> Tensor:
        """Half is for the label's phones, and half for any that look like them."""
        with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_HALVES):
            guesses = network(frames).float()
        chances = (guesses.softmax(-1)[:, :, None] * allowed[labels]).sum(-1)
        return -((chances + DOUBT).log().mean(-1) * weights.to(DEVICE)[labels]).mean()

    began, step = time.monotonic(), 0
    while (done := (time.monotonic() - began) / args.seconds) < 1:
        if step % USES == 0:
            pool.append(batches.draw())
        network.zero_grad()
        loss = loss_of(*(random.choice(pool) if USES > 1 else pool[-1]))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        rate = adam.param_groups[0]["lr"] = args.rate * min(done / 0.01, 1 - done)
        adam.step()
        muon.step(rate)
        step += 1
        if step % 1000 == 0:
            print(f"{step}: held out {accuracy(network, held_out)}", flush=True)
            args.output.write_bytes(network.packed())
    print(f"{step} steps: held out {accuracy(network, held_out)}")
    args.output.write_bytes(network.packed())


if __name__ == "__main__":
    main()
