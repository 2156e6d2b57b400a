"""Rounds the lips of front vowels, by moving their formants: "si" becomes "su", as in French.

Few of the recorded voices have such vowels, and this gives them to all the others.
"""

from itertools import groupby

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from .network import RATE
from .shards import Labels
from .sounds import LABEL_OF

# For each vowel, its rounded twin, and a man's second, third and fourth formants in hertz, before
# and after.
TWINS = {
    LABEL_OF["i"]: (LABEL_OF["y"], (2200, 2950, 3550), (1700, 2100, 3150)),
    LABEL_OF["e"]: (LABEL_OF["ø"], (2000, 2650, 3500), (1400, 2150, 3200)),
    LABEL_OF["ɛ"]: (LABEL_OF["œ"], (1780, 2560, 3500), (1330, 2300, 3250)),
}
# The share of those vowels that are rounded.
SHARE = 0.2
# Frames by which the lips round before a vowel, and stay so after it.
LEAD, LAG = 5, 3
# The most by which rounding dulls the high frequencies, as the logarithm of a ratio of powers.
DULLING = 2.3


def rounded(
    random: Generator, envelope: NDArray[np.float64], labels: Labels, pitch: float
) -> tuple[NDArray[np.float64], Labels]:
    """`envelope` is the logarithm of the power, as frame by bin. `pitch` is the voice's usual."""
    hz = np.linspace(0, RATE / 2, envelope.shape[1])
    throat = np.interp(pitch, [130, 210], [1, 1.17])
    shifts, dulling, twins = np.zeros_like(envelope), np.zeros(len(envelope)), labels.copy()
    end = 0
    for label, run in groupby(labels):
        start, end = end, end + len(list(run))
        if label in TWINS and end - start >= 6 and random.random() < SHARE:
            twins[start:end], before, after = TWINS[label]
            places, moves = [650, *after, 4800], [0, *np.subtract(before, after), 0]
            span = slice(max(start - LEAD, 0), end + LAG)
            shifts[span] = np.interp(hz / throat, places, moves) * throat * random.uniform(0.9, 1.2)
            dulling[span] = random.uniform(0.4, 1) * DULLING
    sources = ((hz + gaussian_filter1d(shifts, 2, axis=0)) / hz[1]).round().astype(int)
    tilt = gaussian_filter1d(dulling, 2)[:, None] * np.interp(hz / throat, [1800, 3200], [0, 1])
    return np.take_along_axis(envelope, sources, 1) - tilt, twins
