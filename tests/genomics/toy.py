"""Small genomes made for tests, and the readers run on them."""

import random
from dataclasses import dataclass, field

import polars as pl

from tolva.home import Home
from tolva.prediction.sources import InputOptions, read_requests
from tolva.reference.library import References

COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
# MARKWLDEFGHIS*: the first intron splits codon 5, and the second lies between codons 9 and 10.
CDS = "ATGGCTCGCAAATGGCTGGATGAATTTGGTCATATCTCTTAA"
PROTEIN = "MARKWLDEFGHIS"


def opposite(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


@dataclass
class Gene:
    """A contig with one gene: 20 bases, 5' UTR, coding exons with introns, 3' UTR, 20 bases."""

    cds: str = CDS
    cuts: tuple = (13, 27)
    strand: str = "+"
    contig: str = "chr1"
    name: str = "T1"
    symbol: str = "ONE"
    phase: int = 0
    utr: int = 10
    intron: int = 30
    tags: str = ""
    places: list = field(init=False)
    """Of each coding base."""

    def __post_init__(self):
        generator = random.Random(len(self.cds))
        sequence, self.places = "".join(generator.choices("ACGT", k=20 + self.utr)), []
        self._spans = []
        for first, stop in zip((0, *self.cuts), (*self.cuts, len(self.cds)), strict=True):
            if first:
                sequence += "GT" + "".join(generator.choices("ACGT", k=self.intron - 4)) + "AG"
            self._spans.append((len(sequence) + 1, len(sequence) + stop - first, first))
            self.places += range(len(sequence) + 1, len(sequence) + stop - first + 1)
            sequence += self.cds[first:stop]
        sequence += "".join(generator.choices("ACGT", k=20 + self.utr))
        self.sequence = sequence if self.strand == "+" else opposite(sequence)
        self.places = list(map(self._turned, self.places))

    def _turned(self, place):
        return place if self.strand == "+" else len(self.sequence) + 1 - place

    def features(self):
        """Type, start, end and phase."""
        rows = [("mRNA", 21, len(self.sequence) - 20, ".")]
        for number, (start, end, first) in enumerate(self._spans):
            left = self.utr * (number == 0)
            right = self.utr * (number == len(self.cuts))
            rows += [("exon", start - left, end + right, ".")]
            rows += [("CDS", start, end, (self.phase - first) % 3)]
        return [(kind, *sorted(map(self._turned, (a, b))), phase) for kind, a, b, phase in rows]

    def line(self, kind, start, end, phase, attributes):
        fields = (self.contig, "toy", kind, start, end, ".", self.strand, phase, attributes)
        return "\t".join(map(str, fields)) + "\n"

    def gff(self):
        features = self.features()
        text = self.line("gene", *features[0][1:], f"ID=g{self.symbol};Name={self.symbol}")
        for feature in features:
            own = f"ID={self.name};Parent=g{self.symbol}" if feature[0] == "mRNA" else ""
            text += self.line(*feature, (own or f"Parent={self.name}") + self.tags)
        return text

    def change(self, number, new, offset=0):
        """Contig, position, REF and ALT of coding base `number`, or `offset` bases after it."""
        step = 1 if self.strand == "+" else -1
        start = self.places[number - 1] + step * offset
        start = min(start, start + step * (len(new) - 1))
        old = self.sequence[start - 1 : start - 1 + len(new)]
        return self.contig, start, old, new if step == 1 else opposite(new)

    def other_base(self, number, offset=0):
        contig, position, old, _ = self.change(number, "A", offset)
        return contig, position, old, "C" if old == "A" else "A"


def write_genome(folder, *genes, annotation=None):
    contigs = {gene.contig: gene.sequence for gene in genes}
    (folder / "genome.fa").write_text("".join(f">{n}\n{bases}\n" for n, bases in contigs.items()))
    (folder / "genes.gff").write_text(annotation or "".join(gene.gff() for gene in genes))
    return {"genome": folder / "genome.fa", "annotation": folder / "genes.gff"}


def vcf_text(variants, samples=(), header="##fileformat=VCFv4.2\n"):
    """A variant is contig, position, REF and ALT; then INFO, FORMAT and calls if it has them."""
    columns = "\t".join([COLUMNS, *(["FORMAT", *samples] if samples else [])])
    lines = [
        "\t".join(map(str, (contig, position, ".", ref, alt, ".", ".", *(rest or ["."]))))
        for contig, position, ref, alt, *rest in variants
    ]
    return header + "\n".join([columns, *lines, ""])


def requests_of(*inputs, proteins=None, **options):
    home = Home.locate()
    return list(read_requests(inputs, InputOptions(**options), References(home), proteins, home))


def rows_of(*inputs, **options):
    return pl.concat(requests.rows for requests in requests_of(*inputs, **options))


def mapped(folder, gene, variants, samples=(), annotation=None, **options):
    (folder / "calls.vcf").write_text(vcf_text(variants, samples))
    files = write_genome(folder, gene, annotation=annotation)
    return rows_of(folder / "calls.vcf", **files, samples=bool(samples), **options)


def scored(requests):
    """Results as the predictor gives them, with a probability that the position decides."""
    rows = requests.rows
    probability = pl.when(pl.col("status").is_null()).then(
        pl.col("substitution").str.extract("([0-9]+)").cast(pl.Int64) % 10 / 10
    )
    rows = rows.with_columns(probability=probability, status=pl.col("status").fill_null("scored"))
    rows = rows.with_columns(pl.col("probability").round(4))
    harmful = pl.when(pl.col("probability") > 0.25).then(pl.lit("pathogenic"))
    return rows.with_columns(
        harmful.when(pl.col("probability") <= 0.25).then(pl.lit("neutral")).alias("class"),
        lower="probability",
        upper="probability",
        acmg=pl.lit(None, pl.String),
        evidence=pl.lit("sequence,homologs"),
    )
