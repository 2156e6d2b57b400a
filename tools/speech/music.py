"""Writes shards of music with no voice, all labelled as silence.

Random tunes are played by FluidSynth or by bare oscillators, and some get a recorded loop.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import mido  # type: ignore[import-not-found]
import numpy as np
from scipy.signal import lfilter

from .network import HOP, RATE
from .shards import Samples, levelled, read_sound, write_shard

SECONDS = 6
# General MIDI's instruments, less its choirs, voices and sound effects.
PROGRAMS = [program for program in range(119) if program not in (52, 53, 54, 85, 91)]
DRUMS = 9
SCALE = (0, 2, 4, 5, 7, 9, 11)
# Its start and end in seconds, its MIDI key, and its velocity.
Note = tuple[float, float, int, int]
random = np.random.default_rng(0)


def compose() -> dict[int, list[Note]]:
    """The notes of each channel: some of a tune, chords, a bass, an arpeggio and drums."""
    beat, key = random.uniform(0.25, 0.8), int(random.integers(48, 62))
    roots = random.integers(0, 7, 40)
    parts: dict[int, list[Note]] = {}
    for channel in random.choice([0, 1, 2, 3, DRUMS], random.integers(1, 6), replace=False):
        time, degree, notes = 0.0, int(random.integers(0, 12)), []
        hold, loud, bar = (
            random.choice([0.5, 0.9, 1, 1]),
            random.integers(60, 110),
            random.choice([1, 2, 4]),
        )
        while time < SECONDS - 0.3:
            root = int(roots[int(time / beat / bar + 1e-6)])
            degree = int(np.clip(degree + random.integers(-2, 3), -3, 16))
            beats, degrees = {
                0: (random.choice([0.25, 0.5, 0.5, 1, 1, 2, 3]), [degree]),
                1: (bar, [root, root + 2, root + 4]),
                2: (random.choice([0.5, 1, 2]), [root - 14]),
                3: (0.5, [root + 2 * int(random.integers(0, 5))]),
            }.get(channel, (0.5, []))
            keys = [key + 12 * (step // 7) + SCALE[step % 7] for step in degrees]
            keys = keys or [*random.choice([36, 36, 38, 42, 42, *range(35, 60, 2)], 2)]
            end = min(time + beats * beat * hold, SECONDS - 0.2)
            notes += [(time, end, int(one), int(loud + random.integers(-15, 15))) for one in keys]
            time += beats * beat
        parts[int(channel)] = notes
    return parts


def sampled(count: int, font: Path) -> list[Samples]:
    events = []
    for start in range(0, count * SECONDS, SECONDS):
        for channel, notes in compose().items():
            program = 0 if channel == DRUMS else int(random.choice(PROGRAMS))
            events.append(
                (start - 0.0, mido.Message("program_change", channel=channel, program=program))
            )
            for control in (1, 91):
                depth = int(random.integers(0, 100) * random.integers(0, 2))
                change = mido.Message(
                    "control_change", channel=channel, control=control, value=depth
                )
                events.append((start - 0.0, change))
            for on, off, key, loud in notes:
                for time, velocity in ((on + 0.002, loud), (off, 0)):
                    note = mido.Message("note_on", channel=channel, note=key, velocity=velocity)
                    events.append((start + time, note))
    track, last = mido.MidiTrack(), 0
    for time, message in sorted(events, key=lambda event: event[0]):
        # A file has 960 ticks a second unless it says otherwise.
        track.append(message.copy(time=int(time * 960) - last))
        last = int(time * 960)
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "tunes.mid"), Path(folder, "tunes.wav")
        mido.MidiFile(tracks=[track]).save(score)
        command = ["fluidsynth", "-niq", "-g", "0.5", "-r", "22050", "-F", sound, font, score]
        subprocess.run([str(word) for word in command], check=True)
        return np.split(np.resize(read_sound(sound), count * SECONDS * RATE), count)


def synthesised(is_bare: bool = False) -> Samples:
    """Bare chords of few overtones are the music that is most like a rounded vowel."""
    samples, phases = np.zeros(SECONDS * RATE), np.arange(1024) * 2 * np.pi / 1024
    parts = compose()
    while is_bare and 1 not in parts:
        parts = compose()
    for channel, notes in ({1: parts[1]} if is_bare else parts).items():
        overtones = np.arange(
            1, random.choice([1, 1, 3, 5, 8, 20, 40]) + 1, random.choice([1, 1, 2])
        )
        overtones = np.arange(1, random.integers(3, 8)) if is_bare else overtones
        strengths = overtones ** -random.uniform(0.5, 2)
        decay, attack = random.choice([0, 0, 1, 3, 8]), random.choice([0.002, 0.01, 0.1])
        for on, off, key, _ in notes * (channel != DRUMS):
            hz, time = 440 * 2 ** ((key - 69) / 12), np.arange(int((off - on) * RATE)) / RATE
            wave = (strengths * (overtones * hz < RATE / 2)) @ np.sin(overtones[:, None] * phases)
            shape = np.exp(-decay * time) * np.minimum(1, np.minimum(time, time[::-1]) / attack)
            tone = np.interp(time * hz % 1 * 2 * np.pi, phases, wave) * shape
            samples[int(on * RATE) :][: len(tone)] += tone
    return np.asarray(lfilter([1], [1, -random.uniform(0, 0.7)], samples), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("font", type=Path, help="a General MIDI SoundFont")
    parser.add_argument("loops", type=Path, help="a folder of FLAC files with no voice")
    parser.add_argument("shards", type=Path)
    args = parser.parse_args()
    loops = [read_sound(path) for path in sorted(args.loops.glob("*.flac"))]
    pieces = sampled(500, args.font) + [synthesised() for _ in range(120)]
    for index in range(0, len(pieces), 3):
        loop = np.pad(loops[random.integers(len(loops))], (0, int(random.integers(RATE // 4))))
        loop = levelled(np.resize(loop, SECONDS * RATE))
        pieces[index] = levelled(pieces[index]) * random.choice([0, 1, 2]) + loop
    silence = np.zeros(SECONDS * RATE // HOP, np.uint8)
    write_shard(args.shards / "music" / "tunes", [(levelled(piece), silence) for piece in pieces])
    chords = [(levelled(synthesised(is_bare=True)), silence) for _ in range(400)]
    write_shard(args.shards / "music" / "chords", chords)


if __name__ == "__main__":
    main()
