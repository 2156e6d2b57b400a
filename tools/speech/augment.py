"""Cuts training batches, each piece as another speaker would give it in another room."""

from pathlib import Path

import torch
from torch import Tensor, nn

from .network import FFT, HOP, RATE, Listener, power_spectrum

FRAMES = 600
# Samples that a piece can need at the quickest tempo.
SPAN = 120_000
# For each folder of shards, its share of the pieces, and the share of those that have music behind.
MIX = {
    "english": (0.34, 0.04),
    "foreign": (0.26, 0.06),
    "unlabelled": (0.06, 0.06),
    "actors": (0.015, 0.1),
    "acted": (0.08, 0.1),
    "singers": (0.035, 0.2),
    "song": (0.16, 0.2),
    "music": (0.05, 0.15),
}
# How much oftener these languages are drawn than others, for their rounded front vowels or their f.
FAVOURED = {"fr": 4, "de": 3, "nl": 1.5, "sv": 2, "tr": 2, "fi": 2, "hu": 2, "ru": 1.5, "ja": 2.5}
# A shard with more samples than this is drawn no oftener for them, since it has few voices.
PLENTY = 600 * RATE


class Batches:
    """Draws from the samples of some shards, whose frames are numbered end to end."""

    def __init__(self, shards: dict[Path, Tensor], size: int) -> None:
        sounds = [*shards.values()]
        self.samples = torch.cat([*sounds, sounds[0].new_zeros(2 * SPAN)])
        self.size, self.device = size, self.samples.device
        self.lengths = torch.tensor([len(sound) for sound in sounds], device=self.device)
        self.frames = sum(map(len, sounds)) // HOP
        self.starts = self.lengths.cumsum(0) - self.lengths
        favour = [FAVOURED.get(path.stem.rpartition("-")[2], 1) for path in shards]
        weights = self.lengths.clamp(max=PLENTY) * torch.tensor(favour, device=self.device)
        self.shares, self.backed, self.music = torch.zeros(3, len(shards), device=self.device)
        for folder, (share, backed) in MIX.items():
            own = torch.tensor([path.parent.name == folder for path in shards], device=self.device)
            # What was made is drawn by its length, which the maker chose.
            drawn = (self.lengths if folder in ("song", "acted", "music") else weights)[own]
            self.shares[own], self.backed[own] = share * drawn / drawn.sum(), backed
            self.music[own] = float(folder == "music")

    def place_in(self, shards: Tensor) -> Tensor:
        room = (self.lengths[shards] - SPAN // 2).clamp(min=0)
        return (
            self.starts[shards] + room * torch.rand(len(shards), device=self.device).double()
        ).long()[:, None] + 1

    def between(self, least: float, most: float) -> Tensor:
        return least + (most - least) * torch.rand(self.size, 1, device=self.device)

    def chance(self, share: float | Tensor) -> Tensor:
        return self.between(0, 1) < share

    def count(self, end: int) -> Tensor:
        return torch.arange(end, device=self.device)

    def draw(self, listener: Listener) -> tuple[Tensor, Tensor]:
        """Features, and the number of each frame. One past the last stands for silence."""
        shards = torch.multinomial(self.shares, self.size, replacement=True)
        start = self.place_in(shards)
        speed = torch.exp(self.between(-0.14, 0.14))
        samples = self.resampled(start, self.count(SPAN) * speed)
        centres = ((self.count(FRAMES) + 0.5) * HOP * self.between(0.82, 1.22)).long()
        numbers = ((start + (centres * speed).long()) // HOP).clamp(max=self.frames)

        # A short line stands alone in silence, and some sounds hold no speech at all.
        first = self.between(0, SPAN / 2) * self.chance(0.15)
        end = torch.where(self.chance(0.15), first + self.between(4000, SPAN / 2), SPAN)
        end = end * ~self.chance(0.01)
        samples = samples * (self.count(SPAN) >= first) * (self.count(SPAN) < end)
        numbers = torch.where((centres >= first) & (centres < end), numbers, self.frames)

        behind = self.place_in(torch.multinomial(self.music, self.size, replacement=True))
        level = 10 ** (self.between(-24, -3) / 20) * self.chance(self.backed[shards, None])
        samples = samples + self.samples[behind + self.count(SPAN)] * level
        samples = self.noisy(self.echoed(samples), always=end == 0)
        ceiling = torch.where(self.chance(0.06), self.between(0.05, 0.25), 10)
        power = power_spectrum(samples.clamp(-ceiling, ceiling), centres) * self.microphone()
        power = self.stretched(power) * 10 ** (0.6 * self.wobble(FRAMES, 4))[..., None]
        return self.masked(listener.features(power)), numbers

    def stretched(self, power: Tensor) -> Tensor:
        """Scales each voice's frequencies, as a longer or shorter throat does."""
        bins = self.count(power.shape[2])
        moved = bins * self.between(0.93, 1.07)
        return power @ (1 - (moved[..., None] - bins).abs()).clamp(min=0)

    def resampled(self, start: Tensor, places: Tensor) -> Tensor:
        """By a Catmull-Rom curve."""
        whole, t = start + places.long(), places.frac()
        a, b, c, d = (self.samples[whole + offset].float() for offset in (-1, 0, 1, 2))
        return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))

    def wobble(self, length: int, knots: int) -> Tensor:
        """A smooth random curve from -1 to 1."""
        heights = 2 * torch.rand(self.size, 1, knots, device=self.device) - 1
        return nn.functional.interpolate(heights, length, mode="linear", align_corners=True)[:, 0]

    def echoed(self, samples: Tensor) -> Tensor:
        seconds = self.count(6000) / RATE
        tail = torch.randn(self.size, 6000, device=self.device) * (seconds > 0.003)
        tail = tail * 10 ** (-3 * seconds / self.between(0.1, 0.8))
        room = tail / tail.norm(dim=1, keepdim=True) * self.between(0, 0.6) * self.chance(0.25)
        room[:, 0] = 1
        size = 1 << (SPAN + 6000).bit_length()
        return torch.fft.irfft(torch.fft.rfft(samples, size) * torch.fft.rfft(room, size))[:, :SPAN]

    def noisy(self, samples: Tensor, always: Tensor) -> Tensor:
        white = torch.fft.rfft(torch.randn_like(samples))
        colour = (self.count(white.shape[1]) + 250.0) ** self.between(-1.2, 0.3).clamp(max=0)
        noise = torch.fft.irfft(white * colour * 10 ** (0.4 * self.wobble(white.shape[1], 20)))
        level = 0.06 * 10 ** (self.between(-45, -6) / 20) * (self.chance(0.3) | always)
        return samples + noise / noise.std(1, keepdim=True) * level

    def microphone(self) -> Tensor:
        """A gain in power for each bin. Some lines come from 8 kHz files."""
        hz = self.count(FFT // 2 + 1) * (RATE / FFT)
        tone = 10 ** (self.wobble(len(hz), 9) * self.between(0, 1))
        bass = 1 / (1 + (self.between(0, 1) ** 3 * 350 / hz.clamp(min=1)) ** 4)
        top = torch.where(self.chance(0.08), self.between(3400, 4000), self.between(5500, 16_000))
        return (tone * bass * torch.sigmoid((top - hz) / 30))[:, None]

    def masked(self, frames: Tensor) -> Tensor:
        """Hides a few bands and moments, as SpecAugment does."""
        for axis, widest, times in ((2, 6, 1), (1, 6, 4)):
            length = frames.shape[axis]
            for _ in range(times):
                offset = self.count(length) - self.between(0, length)
                hidden = (offset >= 0) & (offset < self.between(0, widest)) & self.chance(0.2)
                frames = frames.masked_fill(hidden.unsqueeze(3 - axis), 0)
        return frames
