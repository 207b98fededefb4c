"""An assembly: a genome with random access, and its annotation."""

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tolva.errors import InputError
from tolva.reference.tables import Rank

if TYPE_CHECKING:
    from tolva.reference.writer import Writer

GENOME = "genome.fa.gz"
ANNOTATION = "annotation.gff.gz"
HUMAN_ASSEMBLIES = ("grch38", "grch37")
_SYNONYMS = {"hg38": "grch38", "hg19": "grch37", "b37": "grch37"}
_TAGGED_TRANSCRIPT = re.compile(r'transcript_id[= ]"?([^;"\s]+)')


class Assembly(NamedTuple):
    genome: Path
    annotation: Path
    taxon: int | None


def assembly_name(name: str) -> str:
    name = name.lower().removeprefix("genome:").replace(" ", "_")
    return _SYNONYMS.get(name, name)


def add_assembly(genome: Path, annotation: Path, folder: Path) -> int:
    """Returns the number of contigs."""
    import pysam

    from tolva.inputs.text import open_text

    for source, name in ((genome, GENOME), (annotation, ANNOTATION)):
        # htslib crashes on a file that it cannot create, where Python raises.
        (folder / name).touch()
        with open_text(source) as text, pysam.BGZFile(str(folder / name), "wb", None) as packed:
            shutil.copyfileobj(text.buffer, packed, 1 << 20)
    pysam.set_verbosity(0)
    try:
        with pysam.FastaFile(str(folder / GENOME)) as indexed:
            return len(indexed.references)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{genome} cannot be indexed. Are the lines of each sequence equally long? "
            "`seqkit seq -w 60` makes them so."
        ) from error


def add_canonical_tags(annotation: Path, writer: "Writer") -> None:
    """Ensembl says which transcript stands for a gene only in its annotation."""
    from tolva.inputs.text import open_text
    from tolva.reference.identifiers import key_of

    query = "SELECT protein FROM names WHERE key = ? AND protein IS NOT NULL"
    with open_text(annotation) as lines:
        for line in lines:
            if "Ensembl_canonical" in line and (found := _TAGGED_TRANSCRIPT.search(line)):
                rank = Rank.MANE_SELECT if "MANE_Select" in line else Rank.CANONICAL
                for (protein,) in writer.rows(query, key_of(found[1])).fetchall():
                    writer.rank(protein, rank)
