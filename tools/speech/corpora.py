"""Lists the recordings of each corpus, as it is laid out on disk."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Utterance:
    audio: Path
    words: list[str]


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+(?:'[a-z]+)*", text.lower())


def common_voice(folder: Path) -> Iterator[Utterance]:
    for table in sorted(folder.glob("cv-valid-*.csv")):
        with table.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield Utterance(folder / row["filename"], words_of(row["text"]))


def cmu_arctic(folder: Path) -> Iterator[Utterance]:
    prompts = (folder / "cmuarctic.data").read_text(encoding="utf-8")
    for name, text in re.findall(r'\( (\w+) "(.*)" \)', prompts):
        for audio in sorted(folder.glob(f"*/{name}.wav")):
            yield Utterance(audio, words_of(text))


READERS = {"common_voice": common_voice, "cmu_arctic": cmu_arctic}
