"""Species that are known by name with no reference installed."""

import re
import zlib
from functools import lru_cache

# The scientific name comes first.
MAMMALS = {
    9606: ("Homo sapiens", "human"),
    9598: ("Pan troglodytes", "chimpanzee"),
    9544: ("Macaca mulatta", "rhesus macaque", "macaque"),
    10090: ("Mus musculus", "mouse"),
    10116: ("Rattus norvegicus", "rat"),
    9986: ("Oryctolagus cuniculus", "rabbit"),
    9615: ("Canis lupus familiaris", "dog", "Canis familiaris"),
    9685: ("Felis catus", "cat"),
    9796: ("Equus caballus", "horse"),
    9823: ("Sus scrofa", "pig"),
    9913: ("Bos taurus", "cattle", "cow"),
    9940: ("Ovis aries", "sheep"),
    9925: ("Capra hircus", "goat"),
}
OTHER_SPECIES = {
    9031: ("Gallus gallus", "chicken"),
    8364: ("Xenopus tropicalis",),
    7955: ("Danio rerio", "zebrafish"),
    8030: ("Salmo salar", "Atlantic salmon"),
    7227: ("Drosophila melanogaster", "fruit fly", "fly", "Drosophila"),
    6239: ("Caenorhabditis elegans", "worm"),
    4932: ("Saccharomyces cerevisiae", "yeast", "budding yeast", "baker's yeast"),
    4896: ("Schizosaccharomyces pombe", "fission yeast"),
    562: ("Escherichia coli",),
    3702: ("Arabidopsis thaliana", "Arabidopsis", "thale cress"),
    3708: ("Brassica napus", "rapeseed"),
    4530: ("Oryza sativa", "rice"),
    4577: ("Zea mays", "maize"),
    4565: ("Triticum aestivum", "wheat"),
    4513: ("Hordeum vulgare", "barley"),
    4558: ("Sorghum bicolor", "sorghum"),
    3847: ("Glycine max", "soybean"),
    3888: ("Pisum sativum", "pea"),
    4081: ("Solanum lycopersicum", "tomato"),
    4113: ("Solanum tuberosum", "potato"),
    29760: ("Vitis vinifera", "grape"),
}
COMMON_SPECIES = MAMMALS | OTHER_SPECIES
# Databases file these species under their reference strain or subspecies.
_SPECIES_OF_STRAIN = {
    559292: 4932,
    284812: 4896,
    83333: 562,
    511145: 562,
    39947: 4530,
    112509: 4513,
}
_OTHER_NAMES = re.compile(
    "|".join(
        # The scientific name, UCSC's form of it such as danRer11, and the common name.
        rf"\b(?:{genus} {rest}|{genus[:3]}{rest[:3]}\d+|{names[min(1, len(names) - 1)]})\b"
        for names in OTHER_SPECIES.values()
        for genus, rest in [names[0].split()]
    ),
    re.IGNORECASE,
)


def species_key(name: str) -> str:
    return " ".join(re.split(r"[\s_.]+", name.lower())).strip()


def species_of(taxon: int) -> int:
    return _SPECIES_OF_STRAIN.get(taxon, taxon)


def common_taxon(name: str) -> int | None:
    """The taxon for a number or for the name of a common species, `E. coli` included."""
    key = species_key(name)
    if number := re.fullmatch(r"(?:taxon:|txid)?([0-9]{1,9})", key):
        return species_of(int(number[1]))
    for taxon, names in COMMON_SPECIES.items():
        genus, rest = names[0].split(" ", 1)
        if key in map(species_key, (*names, f"{genus[0]} {rest}")):
            return taxon
    return None


@lru_cache(1024)
def names_other_than_mammal(record: str) -> bool:
    """Whether a FASTA record's name holds that of a common species that is no mammal."""
    return _OTHER_NAMES.search(species_key(record)) is not None


def private_taxon(name: str) -> int:
    """A number for a species known only by name. It is negative, so never one of NCBI's."""
    return -1 - zlib.crc32(species_key(name).encode()) % 2**30
