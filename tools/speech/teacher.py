"""Fine-tunes Whisper's encoder on the shards' labels, and writes what it hears as NAME.heard.npy.

It has been trained on far more voices than the shards hold. Its probabilities mend the labels'
mistakes, and stand in for labels where there are none. It is too large to ship.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import WhisperConfig
from transformers.audio_utils import mel_filter_bank
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from .augment import FRAMES
from .lessons import DEVICE, Lessons
from .network import FFT, RATE, Listener, against_level, spectrum_of
from .phones import PHONES

# The later layers know more of words, and no more of phones.
LAYERS = 9
# Whisper's encoder takes a step for this many frames.
STRIDE = 2
# Frames at either end of a piece that are heard only as context.
CONTEXT = 100


class Teacher(Listener):
    def __init__(self, whisper: Path) -> None:
        super().__init__()
        config = WhisperConfig.from_json_file(whisper / "config.json")
        config.update({"encoder_layers": LAYERS, "max_source_positions": FRAMES // STRIDE})
        config.update({"dropout": 0.05, "_attn_implementation": "sdpa"})
        self.encoder = WhisperEncoder(config)
        stored = load_file(whisper / "model.safetensors")
        for name, own in self.encoder.state_dict().items():
            own.copy_(stored[f"model.encoder.{name}"][: len(own)])
        self.head = nn.Linear(config.d_model, STRIDE * len(PHONES))
        filters = mel_filter_bank(
            FFT // 2 + 1, config.num_mel_bins, 0, RATE / 2, RATE, "slaney", "slaney"
        )
        self.register_buffer("filters", torch.from_numpy(filters).float())

    def features(self, power: Tensor) -> Tensor:
        """On Whisper's scale, as if the recording were at a usual level."""
        return (torch.log10(10 * against_level(power @ self.filters) + 1e-7) + 4) / 4

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.encoder(frames.mT).last_hidden_state).view(len(frames), FRAMES, -1)

    @torch.no_grad()
    def hear(self, samples: Tensor) -> Tensor:
        """In overlapping pieces, as long as those that it learnt from."""
        power, kept = spectrum_of(samples)[0], FRAMES - 2 * CONTEXT
        padded = nn.functional.pad(power, (0, 0, CONTEXT, CONTEXT + -len(power) % kept))
        features = self.features(padded.unfold(0, FRAMES, kept).mT)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            scores = torch.cat([self(batch) for batch in features.split(128)])
        return scores[:, CONTEXT:-CONTEXT].flatten(0, 1)[: len(power)].float().softmax(-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("whisper", type=Path, help="a folder that holds openai/whisper-small")
    parser.add_argument("shards", type=Path)
    parser.add_argument("--seconds", type=float, default=120, help="how long to train")
    parser.add_argument("--batch", type=int, default=40)
    args = parser.parse_args()
    lessons, teacher = Lessons(args.shards, args.batch), Teacher(args.whisper).to(DEVICE)
    groups = [{"params": part.parameters()} for part in (teacher.encoder, teacher.head)]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    for share in lessons.steps(teacher, args.seconds):
        chances, numbers = lessons.attempt(teacher)
        lessons.mean(lessons.label_losses(chances, numbers), numbers).backward()
        nn.utils.clip_grad_norm_(teacher.parameters(), 1.0)
        for group, rate in zip(adam.param_groups, (1.5e-4, 1e-3), strict=True):
            group["lr"] = share * rate
        adam.step()
    for path, samples in lessons.sounds.items():
        np.save(path.with_suffix(".heard.npy"), teacher.hear(samples).half().cpu().numpy())


if __name__ == "__main__":
    main()
