"""An example for each form. None needs a reference or the network."""

from pathlib import Path

from tolva.protein import Protein
from tolva.web.engine import Engine

_SAMPLES = Path(__file__).with_name("samples")
_ACCESSION, _TRANSCRIPT = "Q06187", "ENST00000308731"
_CHANGES = ("R28C", "T33P", "E205D", "R525Q", "M630I")


def example(mode: str, engine: Engine) -> dict[str, str]:
    """The fields' content."""
    fasta = (_SAMPLES / "btk.fasta").read_text()
    if mode == "sequence":
        return {"sequences": fasta, "variants": "\n".join(_CHANGES)}
    if mode == "genomic":
        return {
            "variants": (_SAMPLES / "btk.vcf").read_text(),
            "sequences": f">{_TRANSCRIPT} OX=9606\n{fasta.partition(chr(10))[2]}",
        }
    known = engine.offline_references.resolve([_ACCESSION], {})[_ACCESSION]
    listed = "\n".join(f"{_ACCESSION} {change}" for change in _CHANGES)
    return {
        "variants": _ACCESSION if mode == "scan" else listed,
        "sequences": "" if isinstance(known, Protein) else fasta,
    }
