"""Functional sites, and the allow-list that keeps known variants out of the evidence."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Each kind, with UniProt's names for it in the flat file and in GFF and tables, old and current.
_NAMES = {
    "active_site": ("ACT_SITE",),
    "metal_binding": ("METAL", "CA_BIND", "Calcium binding", "Metal binding site"),
    "nucleotide_binding": ("NP_BIND", "Nucleotide phosphate binding"),
    "ligand_binding": ("BINDING", "Binding site"),
    "site": (),
    "zinc_finger": ("ZN_FING",),
    "dna_binding": ("DNA_BIND",),
    "disulfide": ("DISULFID", "Disulfide bond"),
    "cross_link": ("CROSSLNK",),
    "modified_residue": ("MOD_RES",),
    "lipidation": ("LIPID",),
    "glycosylation": ("CARBOHYD",),
    "motif": ("Short sequence motif",),
    "domain": (),
    "repeat": (),
    "region": ("Region of interest",),
    "coiled_coil": ("COILED",),
    "transmembrane": ("TRANSMEM",),
    "intramembrane": ("INTRAMEM",),
    "topological_domain": ("TOPO_DOM",),
    "signal_peptide": ("SIGNAL",),
    "transit_peptide": ("TRANSIT",),
    "propeptide": ("PROPEP",),
    "peptide": (),
    "pdb_site": (),
}
SITE_KINDS = tuple(_NAMES)
BONDS = ("disulfide", "cross_link")

_ABOUT_VARIANTS = re.compile(
    r"variant|mutat|mutant|mutagen|polymorph|allele|disease|syndrom|pathogenic|patient|"
    r"breakpoint|hot.?spot|cancer|tumou?r(?! necrosis| suppress)|leukemia|carcinoma",
    re.IGNORECASE,
)
_METAL = re.compile(
    r"(?:Zn|Mg|Ca|Mn|Fe|Cu|Co|Ni|Na|K|Cd|Hg|Mo|W)(?:\(\d?\+\)| cation|$)|\[.*(?:Fe|Cu|Mn).*cluster"
    r"|(?i:(?:a )?(?:\w+valent )?metal|(?:zinc|magnesium|calcium|manganese|iron|copper|cobalt"
    r"|nickel|sodium|potassium)\b)"
)
_NUCLEOTIDE = re.compile(
    r"(?:\b[dc]?[ACGTU][MDT]P\b(?!-)|\bNADP?H?\b|\bFAD|\bFMN|(?<!di)(?:nucleotide|nucleoside)\b)"
)
# Before 2022 a stretch that binds a small molecule was a region, such as "Substrate binding".
_BINDING_REGION = re.compile(r"(?!.*\b(?:for|in|with|to|of|and|[DR]NA)\b)(.+) binding(?: \d+)?")


class Site(NamedTuple):
    kind: str
    start: int
    """1-based; `end` is inclusive."""
    end: int
    note: str = ""


@lru_cache(256)
def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


_KIND_OF = {_plain(name): kind for kind, names in _NAMES.items() for name in (kind, *names)}


def is_site_feature(feature: str) -> bool:
    return _plain(feature) in _KIND_OF


def sites_of_feature(feature: str, start: int, end: int, note: str = "") -> list[Site]:
    """What a feature counts as: nothing, one site, or the two ends of a bond.

    The note of a binding site starts with its ligand.
    """
    kind = _KIND_OF.get(_plain(feature))
    # Disorder is a prediction that UniProt began to list as a region in 2021.
    if kind is None or note.startswith("Disordered") or _ABOUT_VARIANTS.search(note):
        return []
    if kind == "region" and _BINDING_REGION.fullmatch(note):
        kind = "ligand_binding"
    if kind == "ligand_binding":
        ligand = note.split(";")[0]
        if _METAL.match(ligand):
            kind = "metal_binding"
        elif _NUCLEOTIDE.search(ligand):
            kind = "nucleotide_binding"
    if kind in BONDS:
        return [Site(kind, position, position, note) for position in sorted({start, end})]
    return [Site(kind, start, end, note)]


def project_sites(sites: Iterable[Site], annotated: str, sequence: str) -> list[Site]:
    """Move sites from the sequence they were annotated on; a site is cut where the two differ."""
    if annotated == sequence:
        return [site for site in sites if site.end <= len(sequence)]
    import numpy as np

    from tolva.pairwise import UNMAPPED, map_positions

    positions = map_positions(annotated, sequence)
    projected = []
    for site in sites:
        covered = positions[site.start - 1 : site.end]
        covered = covered[covered != UNMAPPED] + 1
        for run in np.split(covered, np.flatnonzero(np.diff(covered) != 1) + 1):
            if len(run):
                projected.append(site._replace(start=int(run[0]), end=int(run[-1])))
    return projected
