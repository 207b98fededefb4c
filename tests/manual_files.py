"""Made-up files under the names that the manual's examples use, and a home to go with them."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pysam.bcftools
from biotite.sequence import ProteinSequence

from tests.codons.simulation import evolve
from tests.genomics.test_annotated import VEP
from tests.genomics.toy import vcf_text
from tests.plots.test_maps import pdb_text
from tests.reference import samples
from tests.support import EXAMPLES, example_sequence, fasta_text, relatives
from tests.training import toy
from tolva.reference import building

BTK = example_sequence()
# UniProt P01308, which the shipped models were trained on.
INSULIN = (
    "MALWMRLLPLLALLALWGPDPAAAFVNQHLCGSHLVEALYLVCGERGFFYTPKTRREAEDLQVGQVELGGGPGAGSLQPLALEGSLQKRGIVEQ"
    "CCTSICSLYQLENYCN"
)
PROTEINS = {"Q06187": BTK, "P18754": samples.KINASE, **toy.PROTEINS}
LABELS = toy.WITH_FAMILIES.with_columns(ponp2_split=pl.lit("train"))
CHANGES = pl.DataFrame({"protein": "Q06187", "substitution": ["R28C", "R525Q"]})
CLINVAR_COLUMNS = "#AlleleID Type Name GeneSymbol ClinicalSignificance OriginSimple ReviewStatus"


def write_files(folder):
    proteins = fasta_text({f"{name} GN={name}": each for name, each in PROTEINS.items()})
    trio, genome, genes = (
        (EXAMPLES / name).read_text() for name in ("trio.vcf", "locus.fasta", "locus.gff3")
    )
    labels = LABELS.write_csv(separator="\t")
    peers = LABELS.select("protein", "substitution", peer=pl.int_range(pl.len()) % 7)
    scores = LABELS.filter(protein="a1").select("substitution", DMS_id="protein", score="label")
    cdna = list(evolve(np.full(40, 0.3), doublings=2)[0].values())
    consequence = "CSQ=T|missense_variant|BTK|Q06187|protein_coding|28|R/C|"
    texts = {
        "proteins.fasta proteins.fa human.fasta": proteins,
        "training.fasta": fasta_text({"P01308": INSULIN}),
        "../shared/data/proteins.fasta.gz": proteins,
        "labels.tsv ../shared/data/variants.tsv.gz": labels,
        "peers.tsv ../shared/data/peers.tsv.gz": peers.write_csv(separator="\t"),
        "scores.tsv": scores.write_csv(separator="\t"),
        "assays.tsv": f"DMS_id\tsequence\na1\t{PROTEINS['a1']}\n",
        "variant_summary.txt.gz": _clinvar(),
        "variants.tsv": CHANGES.write_csv(separator="\t"),
        "changes.csv": CHANGES.write_csv(),
        "protein.fasta": fasta_text({"a1": PROTEINS["a1"]}),
        "protein.a3m": _alignment(PROTEINS["a1"]),
        "go.tsv": "".join(f"{name}\tGO:0000003\n" for name in PROTEINS),
        "calls.vcf.gz trio.vcf.gz": trio,
        "vep_annotated.vcf.gz": vcf_text([("locus", 142, "C", "T", consequence)], header=VEP),
        "genome.fa": genome,
        "genes.gff3": genes.replace("transcript1", "NM_000061.3"),
        "panel.txt": "BTK\n",
        "token.txt": "a-token-for-the-manual-0123456789\n",
        "pdb1a12.ent.gz": pdb_text({"A": PROTEINS["P18754"]}),
        "ace2_cdna.fasta": fasta_text(dict(zip(("Homo_sapiens", *"abc"), cdna, strict=True))),
        **{f"orthologs/{name}.fasta": _alignment(each) for name, each in PROTEINS.items()},
    }
    for names, text in texts.items():
        for path in map(folder.joinpath, names.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text.encode()) if ".gz" in path.name else text.encode())
    CHANGES.write_excel(folder / "changes.xlsx")
    (folder / "trio.bcf").write_bytes(pysam.bcftools.view("-Ob", str(EXAMPLES / "trio.vcf")))
    shutil.copytree(EXAMPLES, folder / "examples")


def fill_home(home, folder):
    swissprot = folder / "lab.dat"
    swissprot.write_text(
        "".join(
            samples.entry(name, sequence, 9606, "Homo sapiens", f"GN   Name={symbol};\n")
            for name, symbol in (("Q06187", "BTK"), ("P18754", "RCC1"))
            for sequence in [PROTEINS[name]]
        )
    )
    toy.write_fasta(folder / "lab.fasta", toy.PROTEINS)
    building.add(home, "lab", [swissprot, *_in(folder, "lab.fasta orthologs")], species="human")
    building.add(home, "grch38", _in(folder, "genome.fa genes.gff3"))
    toy.train_tiny(LABELS, folder / "my-model", home=home.root, offline=True)


def _in(folder, names):
    return [Path(folder, name) for name in names.split()]


def _alignment(sequence):
    rows = [sequence, *relatives(sequence, [0.9, 0.8, 0.7])]
    return fasta_text(dict(zip(("hg38", "mm10", "rn6", "canFam3"), rows, strict=True)))


def _clinvar():
    rows, spelled = [CLINVAR_COLUMNS.split()], ProteinSequence.convert_letter_1to3
    for number, (name, change, label) in enumerate(toy.LABELS.rows()):
        protein = f"p.{spelled(change[0]).title()}{change[1:-1]}{spelled(change[-1]).title()}"
        called, review = ("Benign", "Pathogenic")[label], "reviewed by expert panel"
        title = f"NM_{int(name, 36)}.1({name}):c.1A>G ({protein})"
        rows.append([str(number), "snv", title, name, called, "germline", review])
    return "".join("\t".join(row) + "\n" for row in rows)
