"""The many names of one contig, and the human assemblies that their lengths give away."""

import re
from collections.abc import Iterable, Mapping, Sequence

MITOCHONDRION = "mt"
PLASTID = "pt"
_ORGANELLES = {
    **dict.fromkeys(
        ("m", "mito", "mtdna", "mitochondria", "mitochondrion", "mitochondrion_genome"),
        MITOCHONDRION,
    ),
    **dict.fromkeys(("pltd", "plastid", "chloroplast", "cp"), PLASTID),
}
# By chromosome: its length in GRCh37 and in GRCh38, and the version of its accession in GRCh37.
_HUMAN = {
    "1": (249250621, 248956422, 10),
    "2": (243199373, 242193529, 11),
    "3": (198022430, 198295559, 11),
    "4": (191154276, 190214555, 11),
    "5": (180915260, 181538259, 9),
    "6": (171115067, 170805979, 11),
    "7": (159138663, 159345973, 13),
    "8": (146364022, 145138636, 10),
    "9": (141213431, 138394717, 11),
    "10": (135534747, 133797422, 10),
    "11": (135006516, 135086622, 9),
    "12": (133851895, 133275309, 11),
    "13": (115169878, 114364328, 10),
    "14": (107349540, 107043718, 8),
    "15": (102531392, 101991189, 9),
    "16": (90354753, 90338345, 9),
    "17": (81195210, 83257441, 10),
    "18": (78077248, 80373285, 9),
    "19": (59128983, 58617616, 9),
    "20": (63025520, 64444167, 10),
    "21": (48129895, 46709983, 8),
    "22": (51304566, 50818468, 10),
    "x": (155270560, 156040895, 10),
    "y": (59373566, 57227415, 9),
}
_HUMAN_ACCESSIONS = {
    f"nc_{number:06}.{version + later}": (name, assembly)
    for number, (name, (*_, version)) in enumerate(_HUMAN.items(), 1)
    for later, assembly in enumerate(("GRCh37", "GRCh38"))
}


def plain_name(contig: str) -> str:
    """What `chr01`, `Chr1`, `1` and `NC_000001.11` share. `chr1H` stays apart, as `1h`."""
    name = contig.lower()
    if name in _HUMAN_ACCESSIONS:
        return _HUMAN_ACCESSIONS[name][0]
    if name.startswith("nc_012920"):
        return MITOCHONDRION
    name = re.sub(r"^(chromosome|chrom|chr)[_.]?(?=.)", "", name)
    return _ORGANELLES.get(name) or re.sub(r"^0+(?=\d)", "", name)


def human_assembly(lengths: Mapping[str, int]) -> str | None:
    """The assembly to which a chromosome of such a name and length belongs."""
    for contig, length in lengths.items():
        if length in (known := _HUMAN.get(plain_name(contig), ())[:2]):
            return ("GRCh37", "GRCh38")[known.index(length)]
    return None


def listed(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:40] for name in names[:most]) + rest


class ContigNames:
    """Finds a genome's contig by any of its names. A name that fits two of them finds neither."""

    def __init__(self, lengths: Mapping[str, int], synonyms: Iterable[Iterable[str]] = ()) -> None:
        self.assembly = human_assembly(lengths)
        self._exact = {name: number for number, name in enumerate(lengths)}
        self._plain: dict[str, int | None] = {}
        for name, number in self._exact.items():
            self._plain[plain_name(name)] = None if plain_name(name) in self._plain else number
        for names in map(list, synonyms):
            numbers = {self.find(name) for name in names} - {None}
            if len(numbers) == 1:
                for name in names:
                    self._plain.setdefault(plain_name(name), *numbers)

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        if accession := _HUMAN_ACCESSIONS.get(name.lower()):
            if self.assembly not in (None, accession[1]):
                return None
        elif name.lower() == "chrc":  # Arabidopsis; in a cat it would be a chromosome
            return self._plain.get("c", self._plain.get(PLASTID))
        return self._plain.get(plain_name(name))
