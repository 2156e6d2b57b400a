"""Writes the lip sync test set: LibriSpeech readers whom no training or tuning has used.

Each recording becomes NAME.flac, NAME.txt (its words) and NAME.phones.tsv (start, end, phone).
Never train or tune on these readers, or their scores stop meaning anything.
"""

import argparse
import re
import shutil
from pathlib import Path

READERS = ("5652", "8226")
INTERVAL = re.compile(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"')
PAUSES = ("", "sp", "sil")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="holds audio/READER and alignment/READER")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for reader in READERS:
        for grid in sorted(args.source.glob(f"alignment/{reader}/*/*.TextGrid")):
            word_tier, phone_tier = grid.read_text().split('name = "phones"')
            words = [word for _, _, word in INTERVAL.findall(word_tier) if word]
            if "<unk>" in words:
                continue
            rows = [
                f"{start}\t{end}\t{'sil' if phone in PAUSES else phone}\n"
                for start, end, phone in INTERVAL.findall(phone_tier)
            ]
            audio = args.source / "audio" / reader / grid.parent.name / f"{grid.stem}.flac"
            shutil.copy(audio, args.out)
            (args.out / f"{grid.stem}.txt").write_text(" ".join(words) + "\n")
            (args.out / f"{grid.stem}.phones.tsv").write_text("".join(rows))


if __name__ == "__main__":
    main()
