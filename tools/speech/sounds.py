"""The labels of frames: the phones of English, and then the sounds of other languages.

The network has an output only for each English phone. Another language's sound is taught as any
of a few phones with its lip shape, so "y" is UW, although the tongue makes it as it does IY.
"""

# The symbols of the IPA look like other letters.
# ruff: noqa: RUF001

import re
import subprocess

import torch
from torch import Tensor

from .phones import PHONES

# Symbols of the IPA, the phones that they are taught as, and others that they may be misheard as.
# A capital stands for a diphthong, or for a sound that REPAIRS makes.
FOREIGN = (
    ("i", "IY IH", "Y EY"),
    ("ɪɨɯ", "IH IY AX", "EY UH UW"),
    ("jʝ", "Y IY", "IH"),
    ("yʏʉɥ", "UW UH", "IY IH Y AX"),
    ("øɵ", "UH UW", "ER AX IH OW EY"),
    ("œ", "UH OW", "AH ER AX EH"),
    ("uʊũ", "UW UH W", "OW"),
    ("w", "W UW", "OW L"),
    ("oõ", "OW AO", "UH UW W L"),
    ("ɔ", "AO OW", "AA AH"),
    ("ɒ", "AA AO AH", "OW"),
    ("eẽ", "EY EH IH", "IY AX"),
    ("ɛ", "EH EY", "AE IH AX"),
    ("əɘɤ", "AX AH IH EH", "UH ER"),
    ("ʌɐɜ", "AH AX AA", "EH AO AE ER"),
    ("aɑäã", "AA AE AH", "AY AW AX EH"),
    ("æ", "AE EH", "AA AH"),
    ("I", "AY", "AA AE EY"),
    ("U", "AW", "AA OW"),
    ("O", "OY", "AO OW AY"),
    ("pb", "P B", ""),
    ("β", "B V", "W"),
    ("mɱ", "M", ""),
    ("ɸ", "F HH", "W"),
    ("f", "F", "V TH"),
    ("vʋ", "V F", "DH W B"),
    ("θ", "TH S", "F"),
    ("ð", "DH D", "L"),
    ("tdʈɖ", "T D", "DH CH TH"),
    ("rɾɽɺ", "D R L", "ER DH T"),
    ("ɹɻ", "R ER", "ZH"),
    ("A", "AX AH HH", "ER R AA EH"),
    ("kgɡqcɟ", "K G", ""),
    ("xχ", "HH K", "SH F"),
    ("ɣʁʀ", "G HH K", "R AX L"),
    ("ç", "SH HH Y", ""),
    ("ŋɴ", "NG N", "M"),
    ("nɲɳ", "N NG", ""),
    ("lɭɫʎ", "L", "Y"),
    ("sz", "S Z", ""),
    ("ʃʒʂʐɬ", "SH ZH CH JH", ""),
    ("ɕʑ", "SH CH JH ZH S", ""),
    ("hɦħ", "HH", ""),
)
LABEL_OF = {symbol: len(PHONES) + row for row, sound in enumerate(FOREIGN) for symbol in sound[0]}
# Where espeak-ng's symbols are not the IPA's, or not what is said. Each is a pattern and its mend.
REPAIRS = {
    "cmn-latn-pinyin": (
        ("ɜ", ""),
        ("o-", "ɤ"),
        (r"i[.̪]", "ɨ"),
        (r"s\.", "ʂ"),
        ("(?<=[ptks])h", ""),
    ),
    "de": ((r"\?\?", "ʊA"), ("ɔø", "O"), ("ɾ", "A"), ("r", "ʁ")),
    "et": (("ɵ", "ɤ"),),
    "fa": (("ɑ", "ɒ"),),
    "fr": (("[œɛ]̃", "æ"), ("ɔ̃", "o"), ("ə", "ø")),
    "hu": (("ɑ", "ɒ"),),
    "ja": (("ɯᵝ", "u"), ("ũ(?=[pb])", "m"), ("ũ", "ɴ")),
    "ru": (("y", "ɨ"), ("ɵ", "o")),
    "sv": (("ɑ", "ɒ"),),
    "tt": (("ɒ", "ɑ"),),
}
EVERYWHERE = (("[aɑ]ɪ", "I"), ("[aɑ]ʊ", "U"), ("ɔɪ", "O"), ("nɡ(?= |$)", "ŋ"))
# The phones of each viseme, as in the core's speech/phone.rs. HH has no shape of its own.
VISEMES = (
    "sil,P B M,F V,TH DH,T D,K G NG,CH JH SH ZH,S Z,N L,R ER,AA AE AH AX AW AY,EH EY,IH IY Y,"
    "AO OW OY,UW UH W,HH"
)
VOWELS = [index for index, phone in enumerate(PHONES) if phone[0] in "AEIOU"]
VOWELS += [LABEL_OF[symbol] for symbol in "iɪyøœuoɔɒeɛəʌaæIUO"]


def members(groups: list[str]) -> Tensor:
    """Group by phone, with 1 where the group names the phone."""
    return torch.tensor([[float(phone in group.split()) for phone in PHONES] for group in groups])


# Each is label by phone.
TAUGHT = members(PHONES + [taught for _, taught, _ in FOREIGN])
MISHEARD = members([""] * len(PHONES) + [misheard for _, _, misheard in FOREIGN])
LOOK_ALIKE = TAUGHT @ members(VISEMES.split(",")).T @ members(VISEMES.split(",")) > 0


def pronounced(text: str, voice: str) -> list[list[int]]:
    """The labels of each word. There are none if espeak-ng turns to another language."""
    command = ["espeak-ng", "-q", "--ipa", "-v", voice]
    ipa = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    if "(" in ipa:
        return []
    ipa = re.sub("[A-Zˈˌ0-9]", "", ipa)
    for pattern, mend in (*REPAIRS.get(voice, ()), *EVERYWHERE):
        ipa = re.sub(pattern, mend, ipa)
    words = ([LABEL_OF[symbol] for symbol in word if symbol in LABEL_OF] for word in ipa.split())
    # A doubled sound is one.
    return [[b for a, b in zip([0, *word], word, strict=False) if a != b] for word in words if word]
