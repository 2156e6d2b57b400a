"""Lists the recordings of each corpus, as it is laid out on disk."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from janome.tokenizer import Tokenizer  # type: ignore[import-not-found]
from pypinyin import Style, lazy_pinyin  # type: ignore[import-not-found]

# The languages of Common Voice that espeak-ng pronounces well enough.
LOCALES = (
    "fr de ru ja nl sv-SE tr fi et hu pl cs es it pt ca cy el eo eu fa hi ia id ka lt lv mt ro sl "
    "ta tt zh-CN"
)


@dataclass(frozen=True)
class Utterance:
    audio: Path
    text: str
    # The voice of espeak-ng that pronounces it. English has none, and goes by the dictionary.
    voice: str = ""
    # Whether its speaker is to "train" on, to "tune" on or to "test" on.
    use: str = "train"


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+(?:'[a-z]+)*", text.lower())


def common_voice(folder: Path) -> Iterator[Utterance]:
    for table in sorted(folder.glob("cv-valid-*.csv")):
        with table.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield Utterance(folder / row["filename"], row["text"])


def cmu_arctic(folder: Path) -> Iterator[Utterance]:
    prompts = (folder / "cmuarctic.data").read_text(encoding="utf-8")
    for name, text in re.findall(r'\( (\w+) "(.*)" \)', prompts):
        for audio in sorted(folder.glob(f"*/{name}.wav")):
            yield Utterance(audio, text)


def languages(folder: Path) -> Iterator[Utterance]:
    """A later Common Voice, which names its speakers. A fifth of them are kept from training."""
    japanese = Tokenizer()
    for locale in LOCALES.split():
        with (folder / locale / "validated.tsv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                text, voice = row["sentence"], locale.split("-")[0]
                # These two are respelt, as espeak-ng misreads Chinese characters.
                if voice == "ja":
                    text = " ".join(token.phonetic for token in japanese.tokenize(text))
                    text = "" if "*" in text else text
                elif voice == "zh":
                    syllables = lazy_pinyin(text, Style.TONE3, neutral_tone_with_five=True)
                    text, voice = " ".join(syllables), "cmn-latn-pinyin"
                use = {0: "tune", 1: "test"}.get(crc32(row["client_id"].encode()) % 10, "train")
                yield Utterance(folder / locale / "clips" / row["path"], text, voice, use)


def asterisk(folder: Path) -> Iterator[Utterance]:
    for table in sorted(folder.glob("core-sounds-*.txt")):
        voice = table.stem.rpartition("-")[2]
        prompts = re.findall(r"^([\w/-]+): ([^\[(<\d\n]+)$", table.read_text("utf-8"), re.MULTILINE)
        for name, text in prompts:
            if (audio := folder / voice / f"{name}.wav").exists():
                yield Utterance(audio, text, voice)


READERS = {reader.__name__: reader for reader in (common_voice, cmu_arctic, languages, asterisk)}
