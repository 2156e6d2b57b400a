"""Trains the recogniser on the shards in a folder, and writes its weights."""

import argparse
import random
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
import torch
from torch import Tensor, nn

from .augment import Batches
from .network import HOP, Recogniser, features, mel_filters, power_spectrum

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# On a processor, making a batch takes a third as long as learning from it, so each serves thrice.
BATCH, USES = (192, 1) if DEVICE == "cuda" else (12, 3)
POOL = 64
HAS_HALVES = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
# This shard is never trained on. It gives the accuracy that is printed, and tunes the decoder.
HELD_OUT = "common_voice-000"


def read(shard: Path) -> tuple[Tensor, Tensor]:
    labels = torch.from_numpy(np.load(shard)["labels"])
    samples = torch.from_numpy(soundfile.read(shard.with_suffix(".opus"), dtype="float32")[0])
    return samples[: len(labels) * HOP].half().to(DEVICE), labels.to(DEVICE)


def accuracy(network: Recogniser, samples: Tensor, labels: Tensor) -> float:
    """The share of speech frames that get their phone."""
    centres = torch.arange(len(labels), device=DEVICE)[None] * HOP + HOP // 2
    bands = power_spectrum(samples[None].float(), centres) @ mel_filters(torch.ones(1).to(DEVICE))
    with torch.no_grad():
        guessed = network.eval()(features(bands))[0].argmax(-1)
    network.train()
    return float((guessed == labels)[labels > 0].float().mean())


def optimisers(network: Recogniser) -> list[torch.optim.Optimizer]:
    """Muon, which needs fewer steps, takes the blocks' matrices."""
    matrices = [layer.weight for block in network.blocks for layer in (block.widen, block.narrow)]
    others = [own for own in network.parameters() if all(own is not one for one in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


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
    paths = sorted(args.shards.rglob("*.npz"))
    with ThreadPoolExecutor() as readers:
        shards = dict(zip((path.stem for path in paths), readers.map(read, paths), strict=True))
    held_out = shards.pop(HELD_OUT)
    samples, labels = (torch.cat(parts) for parts in zip(*shards.values(), strict=True))
    batches, network = Batches(samples, labels, BATCH), Recogniser(args.dropout).to(DEVICE)
    print(f"{len(labels) / 360_000:.2f} h, {sum(p.numel() for p in network.parameters())} weights")
    if args.start:
        network.unpack(args.start)
        print(f"held out {accuracy(network, *held_out):.3f}")
    learners, pool = optimisers(network), deque([batches.draw()], maxlen=POOL)

    def loss_of(frames: Tensor, phones: Tensor) -> Tensor:
        with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_HALVES):
            guesses = network(frames).float()
        return nn.functional.cross_entropy(guesses.flatten(0, 1), phones.flatten())

    began, step = time.monotonic(), 0
    while (done := (time.monotonic() - began) / args.seconds) < 1:
        if step % USES == 0:
            pool.append(batches.draw())
        network.zero_grad()
        loss = loss_of(*(random.choice(pool) if USES > 1 else pool[-1]))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for learner in learners:
            learner.param_groups[0]["lr"] = args.rate * min(done / 0.01, 1 - done)
            learner.step()
        step += 1
        if step % 500 == 0:
            print(f"{step}: loss {loss:.3f}, held out {accuracy(network, *held_out):.3f}")
            args.output.write_bytes(network.packed())
    print(f"{step} steps: held out {accuracy(network, *held_out):.3f}")
    args.output.write_bytes(network.packed())


if __name__ == "__main__":
    main()
