"""Published properties of the amino acids, in the order of `AMINO_ACIDS`."""

import numpy as np

from tolva.alphabet import AMINO_ACIDS


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(), np.float32)


def members(letters: str) -> np.ndarray:
    """1 for the given amino acids and 0 for the others."""
    return np.array([letter in letters for letter in AMINO_ACIDS], np.float32)


# Henikoff and Henikoff 1992, in half bits.
BLOSUM62 = _numbers("""
 4  0 -2 -1 -2  0 -2 -1 -1 -1 -1 -2 -1 -1 -1  1  0  0 -3 -2
 0  9 -3 -4 -2 -3 -3 -1 -3 -1 -1 -3 -3 -3 -3 -1 -1 -1 -2 -2
-2 -3  6  2 -3 -1 -1 -3 -1 -4 -3  1 -1  0 -2  0 -1 -3 -4 -3
-1 -4  2  5 -3 -2  0 -3  1 -3 -2  0 -1  2  0  0 -1 -2 -3 -2
-2 -2 -3 -3  6 -3 -1  0 -3  0  0 -3 -4 -3 -3 -2 -2 -1  1  3
 0 -3 -1 -2 -3  6 -2 -4 -2 -4 -3  0 -2 -2 -2  0 -2 -3 -2 -3
-2 -3 -1  0 -1 -2  8 -3 -1 -3 -2  1 -2  0  0 -1 -2 -3 -2  2
-1 -1 -3 -3  0 -4 -3  4 -3  2  1 -3 -3 -3 -3 -2 -1  3 -3 -1
-1 -3 -1  1 -3 -2 -1 -3  5 -2 -1  0 -1  1  2  0 -1 -2 -3 -2
-1 -1 -4 -3  0 -4 -3  2 -2  4  2 -3 -3 -2 -2 -2 -1  1 -2 -1
-1 -1 -3 -2  0 -3 -2  1 -1  2  5 -2 -2  0 -1 -1 -1  1 -1 -1
-2 -3  1  0 -3  0  1 -3  0 -3 -2  6 -2  0  0  1  0 -3 -4 -2
-1 -3 -1 -1 -4 -2 -2 -3 -1 -3 -2 -2  7 -1 -2 -1 -1 -2 -4 -3
-1 -3  0  2 -3 -2  0 -3  1 -2  0  0 -1  5  1  0 -1 -2 -2 -1
-1 -3 -2  0 -3 -2  0 -3  2 -2 -1  0 -2  1  5 -1 -1 -3 -3 -2
 1 -1  0  0 -2  0 -1 -2  0 -2 -1  1 -1  0 -1  4  1 -2 -3 -2
 0 -1 -1 -1 -2 -2 -2 -1 -1 -1 -1  0 -1 -1 -1  1  5  0 -2 -2
 0 -1 -3 -2 -1 -3 -3  3 -2  1  1 -3 -2 -2 -3 -2  0  4 -3 -1
-3 -2 -4 -3  1 -2 -2 -3 -3 -2 -1 -4 -4 -2 -3 -3 -2 -3 11  2
-2 -2 -3 -2  3 -3  2 -1 -2 -1 -1 -2 -3 -1 -2 -2 -2 -1  2  7
""").reshape(20, 20)

# Composition of Swiss-Prot.
BACKGROUND = _numbers("83 14 55 67 39 71 23 59 58 97 24 41 47 39 55 66 53 69 11 29")
BACKGROUND /= BACKGROUND.sum()

# Kyte and Doolittle 1982, in tenths.
HYDROPATHY = _numbers("18 25 -35 -35 28 -4 -32 45 -39 38 19 -35 -16 -35 -45 -8 -7 42 -9 -13")
# Zamyatnin 1972, in cubic angstroms.
VOLUME = _numbers("89 109 111 138 190 60 153 167 169 167 163 114 113 144 173 89 116 140 228 194")
# Grantham 1974, in tenths.
POLARITY = _numbers("81 55 130 123 52 90 104 52 113 49 57 116 80 105 105 92 86 59 54 62")
# Pace and Scholtz 1998, in hundredths of a kcal/mol.
HELIX_PENALTY = _numbers("0 68 69 40 54 100 61 41 26 21 24 65 316 39 21 50 66 61 49 53")
CHARGE = members("KR") - members("DE")
