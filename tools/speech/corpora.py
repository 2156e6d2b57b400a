"""Lists the recordings of each corpus, as it is laid out on disk."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from janome.tokenizer import Tokenizer  # type: ignore[import-not-found]
from pypinyin import Style, lazy_pinyin  # type: ignore[import-not-found]

# The languages of Common Voice that espeak-ng pronounces well enough. Others go unlabelled.
LOCALES = (
    "fr de ru ja nl sv-SE tr fi et hu pl cs es it pt ca cy el eo eu fa hi ia id ka lt lv mt ro sl "
    "ta tt zh-CN"
)
# So many of the first English recordings are held out.
HELD_OUT = 200


@dataclass(frozen=True)
class Utterance:
    audio: Path
    # It is empty for a recording whose words are not known.
    text: str
    # The folder of shards that it goes to.
    folder: str
    # The voice of espeak-ng that pronounces it. English has none, and goes by the dictionary.
    voice: str = ""


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+(?:'[a-z]+)*", text.lower())


def common_voice(folder: Path) -> Iterator[Utterance]:
    for listing in sorted(folder.glob("cv-valid-*.csv")):
        with listing.open(encoding="utf-8", newline="") as file:
            for index, row in enumerate(csv.DictReader(file)):
                kind = "tune" if index < HELD_OUT else "english"
                yield Utterance(folder / row["filename"], row["text"], kind)


def cmu_arctic(folder: Path) -> Iterator[Utterance]:
    prompts = (folder / "cmuarctic.data").read_text(encoding="utf-8")
    for name, text in re.findall(r'\( (\w+) "(.*)" \)', prompts):
        for audio in sorted(folder.glob(f"*/{name}.wav")):
            yield Utterance(audio, text, "english")


def rows_of(listing: Path) -> Iterator[dict[str, str]]:
    with listing.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def languages(folder: Path) -> Iterator[Utterance]:
    """A later Common Voice, which names its speakers. A fifth of them are kept from training."""
    japanese = Tokenizer()
    for listing in sorted(folder.glob("*/validated.tsv")):
        locale = listing.parent.name
        for row in rows_of(listing):
            audio, text = listing.parent / "clips" / row["path"], row["sentence"]
            if locale not in LOCALES.split():
                yield Utterance(audio, "", "unlabelled", locale)
                continue
            voice = locale.split("-")[0]
            # These two are respelt, as espeak-ng misreads Chinese characters.
            if voice == "ja":
                text = " ".join(token.phonetic for token in japanese.tokenize(text))
            elif voice == "zh":
                syllables = lazy_pinyin(text, Style.TONE3, neutral_tone_with_five=True)
                text, voice = " ".join(syllables), "cmn-latn-pinyin"
            kind = {0: "tune", 1: "test"}.get(crc32(row["client_id"].encode()) % 10, "foreign")
            if "*" not in text:
                yield Utterance(audio, text, kind, voice)


def table(folder: Path) -> Iterator[Utterance]:
    """Any corpus, listed in a table.tsv with the columns path, sentence, voice and folder."""
    for row in rows_of(folder / "table.tsv"):
        yield Utterance(folder / row["path"], row["sentence"], row["folder"], row["voice"])


def asterisk(folder: Path) -> Iterator[Utterance]:
    for listing in sorted(folder.glob("core-sounds-*.txt")):
        voice = listing.stem.rpartition("-")[2]
        prompts = re.findall(
            r"^([\w/-]+): ([^\[(<\d\n]+)$", listing.read_text("utf-8"), re.MULTILINE
        )
        for name, text in prompts:
            if (audio := folder / voice / f"{name}.wav").exists():
                yield Utterance(audio, text, "foreign", voice)


READERS = {one.__name__: one for one in (common_voice, cmu_arctic, languages, asterisk, table)}
