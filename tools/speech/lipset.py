"""Writes shards as a folder for shared/speech/languages/score_lips.py.

Each becomes NAME.flac and NAME.lips.tsv (start, end, class).
"""

import argparse
import shutil
from itertools import groupby
from pathlib import Path

from .shards import read_shard
from .sounds import LABEL_OF

CLASSES = {"closed": "pm", "lip_teeth": "fv", "round": "yøœuoɔ", "open": "a"}
CLASS_OF = {LABEL_OF[symbol]: name for name, symbols in CLASSES.items() for symbol in symbols}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("shards", type=Path, nargs="+", help="their .npz files")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for path in args.shards:
        rows, end = [], 0
        for label, run in groupby(read_shard(path)[1]):
            start, end = end, end + len(list(run))
            if label in CLASS_OF:
                # The core answers 8 ms after the labels, and the scorer rounds down.
                rows.append(
                    f"{start / 100 + 0.013:.3f}\t{end / 100 + 0.013:.3f}\t{CLASS_OF[label]}\n"
                )
        shutil.copy(path.with_suffix(".flac"), args.out)
        (args.out / f"{path.stem}.lips.tsv").write_text("".join(rows))


if __name__ == "__main__":
    main()
