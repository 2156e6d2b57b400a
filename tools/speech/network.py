"""The recogniser, as the core's speech/spectrum.rs and speech/network.rs compute it."""

import struct
from typing import BinaryIO

import torch
from torch import Tensor, nn

from .phones import PHONES

RATE = 16_000
HOP = 160
WINDOW = 400
FFT = 512
BANDS = 40
LOWEST_HZ = 60.0
HIGHEST_HZ = 7600.0
# Against the recording's level.
FLOOR = 1e-6
# The blocks take a step for this many frames, and the stem sees one more on either side.
STRIDE = 2
STEM_TAPS = STRIDE + 2
TAPS = 9
WIDTH = 160
DILATIONS = (1, 1, 1, 1, 2, 1, 1, 2, 1, 4, 1, 6, 1, 1, 1)


def power_spectrum(samples: Tensor, centres: Tensor) -> Tensor:
    """Batch by frame by bin, for windows centred on those samples."""
    window = torch.sin(torch.pi * (torch.arange(WINDOW, device=samples.device) + 0.5) / WINDOW) ** 2
    places = centres[..., None] + torch.arange(WINDOW, device=samples.device)
    padded = nn.functional.pad(samples, (WINDOW // 2, WINDOW))
    frames = padded.gather(1, places.flatten(1)).view(places.shape)
    return torch.fft.rfft(frames * window, FFT).abs() ** 2


def mel_filters(device: torch.device) -> Tensor:
    """Bin by band."""

    def mel(hz: Tensor) -> Tensor:
        return torch.log1p(hz / 700)

    hz = torch.arange(FFT // 2 + 1, device=device) * (RATE / FFT)
    low, high = mel(torch.tensor(LOWEST_HZ)), mel(torch.tensor(HIGHEST_HZ))
    place = (mel(hz) - low) / (high - low) * (BANDS + 1)
    return (1 - (place[:, None] - torch.arange(1, BANDS + 1, device=device)).abs()).clamp(min=0)


def against_level(bands: Tensor) -> Tensor:
    """The level weighs each frame by its amplitude, so that pauses do not lower it."""
    power = bands.sum(-1, keepdim=True)
    level = (power**1.5).sum(1, keepdim=True) / (power**0.5).sum(1, keepdim=True).clamp(min=1e-9)
    return bands / level.clamp(min=1e-9)


def spectrum_of(samples: Tensor) -> Tensor:
    """A whole recording's power spectrum, as a batch of one."""
    centres = torch.arange(len(samples) // HOP, device=samples.device)[None] * HOP + HOP // 2
    return power_spectrum(samples[None].float(), centres)


class Listener(nn.Module):
    """A network that gives each frame of a spectrum a score for each phone."""

    def features(self, power: Tensor) -> Tensor:
        raise NotImplementedError

    def hear(self, samples: Tensor) -> Tensor:
        """A whole recording's probabilities, as frame by phone."""
        return self(self.features(spectrum_of(samples)))[0].softmax(-1)


class Block(nn.Module):
    """Each channel is filtered over time, and then the channels are mixed."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Parameter(torch.randn(TAPS, width) * 0.2)
        self.taps.data[TAPS // 2] += 1
        self.widen = nn.Linear(width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, frames: Tensor) -> Tensor:
        # As a picture with its channels last and a tap for each row, which has a fast kernel.
        size, count, width = frames.shape
        spare = -count % self.dilation
        padded = nn.functional.pad(frames, (0, 0, 0, spare)) if spare else frames
        picture = nn.functional.conv2d(
            padded.view(size, -1, self.dilation, width).permute(0, 3, 1, 2),
            self.taps.T[:, None, :, None].contiguous(),
            padding=(TAPS // 2, 0),
            groups=width,
        )
        filtered = picture.permute(0, 2, 3, 1).flatten(1, 2)[:, :count]
        wide = torch.relu(self.widen(normalised(filtered)))
        return frames + self.narrow(self.dropout(wide))


class Recogniser(Listener):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.stem = nn.Linear(STEM_TAPS * BANDS, WIDTH)
        self.blocks = nn.Sequential(*(Block(WIDTH, dilation, dropout) for dilation in DILATIONS))
        self.head = nn.Linear(WIDTH, STRIDE * len(PHONES))

    def features(self, power: Tensor) -> Tensor:
        return (torch.log10(against_level(power @ mel_filters(power.device)) + FLOOR) + 3) / 1.5

    def forward(self, frames: Tensor) -> Tensor:
        size, count, _ = frames.shape
        padded = nn.functional.pad(frames, (0, 0, 1, STRIDE))
        stem = self.stem(padded.unfold(1, STEM_TAPS, STRIDE).mT.flatten(2)).float()
        return self.head(normalised(self.blocks(stem))).view(size, -1, len(PHONES))[:, :count]

    def packed(self) -> bytes:
        """The stem, the number of blocks, each block's dilation, taps and layers, and the head."""
        blocks = (
            bytes([block.dilation]) + floats(block.taps) + layer(block.widen) + layer(block.narrow)
            for block in self.blocks
        )
        return layer(self.stem) + bytes([len(self.blocks)]) + b"".join(blocks) + layer(self.head)

    @torch.no_grad()
    def unpack(self, file: BinaryIO) -> None:
        """Takes what `packed` gave, to train it further."""

        def read(like: Tensor, kind: torch.dtype = torch.float32) -> Tensor:
            data = bytearray(file.read(like.numel() * kind.itemsize))
            return torch.frombuffer(data, dtype=kind).view(like.shape)

        def fill(linear: nn.Linear) -> None:
            file.read(4)
            linear.bias.copy_(read(linear.bias))
            linear.weight.copy_((read(linear.bias) * read(linear.weight.T, torch.int8)).T)

        fill(self.stem)
        file.read(1)
        for block in self.blocks:
            file.read(1)
            block.taps.copy_(read(block.taps))
            fill(block.widen)
            fill(block.narrow)
        fill(self.head)


def normalised(frames: Tensor) -> Tensor:
    return frames * torch.rsqrt(frames.float().pow(2).mean(-1, keepdim=True) + 1e-5)


def floats(values: Tensor) -> bytes:
    return bytes(values.detach().cpu().numpy().astype("<f4").tobytes())


def layer(linear: nn.Linear) -> bytes:
    """Its inputs and outputs, each output's bias and scale, and a signed byte for each weight."""
    weight = linear.weight.detach()
    scale = weight.abs().amax(1).clamp(min=1e-9) / 127
    steps = (weight / scale[:, None]).round().to(torch.int8).T.cpu().numpy().tobytes()
    sizes = struct.pack("<HH", linear.in_features, linear.out_features)
    return sizes + floats(linear.bias) + floats(scale) + bytes(steps)
