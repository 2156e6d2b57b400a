"""Trains the recogniser on the shards' labels and on what the teacher heard. Writes its weights."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .lessons import DEVICE, Lessons
from .muon import Muon
from .network import Recogniser
from .phones import PHONES, SILENCE
from .sounds import VISEMES, members

# The share of the loss that is for agreeing with the teacher. The remainder is for the labels.
TEACHER_SHARE = 0.7


def teaching(shards: list[Path]) -> Tensor:
    """The teacher's probabilities for every frame, and then those of a silent one."""
    heard = [torch.from_numpy(np.load(path.with_suffix(".heard.npy"))) for path in shards]
    return torch.cat([*heard, torch.eye(len(PHONES))[None, SILENCE].half()]).to(DEVICE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seconds", type=float, default=480, help="how long to train")
    parser.add_argument("--batch", type=int, default=160)
    parser.add_argument("--dropout", type=float, default=0.05)
    parser.add_argument("--rate", type=float, default=4e-3, help="the highest learning rate")
    parser.add_argument("--start", type=argparse.FileType("rb"), help="weights to go on from")
    parser.add_argument("--seed", type=int, default=0, help="give each run its own")
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    lessons, network = Lessons(args.shards, args.batch), Recogniser(args.dropout).to(DEVICE)
    taught, visemes = teaching(lessons.paths), members(VISEMES.split(",")).T.to(DEVICE)
    if args.start:
        network.unpack(args.start)
    matrices = [layer.weight for block in network.blocks for layer in (block.widen, block.narrow)]
    others = [own for own in network.parameters() if all(own is not one for one in matrices)]
    muon, adam = Muon(matrices), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)

    def cross_entropy(chances: Tensor, wanted: Tensor) -> Tensor:
        return -(wanted * (chances + 1e-6).log()).sum(-1)

    for share in lessons.steps(network, args.seconds):
        chances, numbers = lessons.attempt(network)
        wanted = taught[numbers].float()
        apart = cross_entropy(chances, wanted) + cross_entropy(chances @ visemes, wanted @ visemes)
        losses = lessons.label_losses(chances, numbers).lerp(apart / 2, TEACHER_SHARE)
        lessons.mean(losses, numbers).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        adam.param_groups[0]["lr"] = share * args.rate
        adam.step()
        muon.step(share * args.rate)
    args.output.write_bytes(network.packed())


if __name__ == "__main__":
    main()
