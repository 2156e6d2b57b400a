"""The recogniser's classes, in the order of `Phone` in the core's speech/phone.rs."""

SILENCE = 0
# ARPAbet without stress. AX is the schwa, which CMUdict writes as AH0.
NAMES = (
    "sil AA AE AH AO AW AX AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH "
    "UH UW V W Y Z ZH"
)
PHONES = NAMES.split()


def phone_index(stressed: str) -> int:
    return PHONES.index("AX" if stressed == "AH0" else stressed.rstrip("012"))
