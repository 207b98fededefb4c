import gzip
import io
import subprocess
import sys

import polars as pl
import pysam
import pytest

from tests.genomics.toy import (
    COLUMNS,
    Gene,
    mapped,
    requests_of,
    rows_of,
    vcf_text,
    write_genome,
)
from tests.support import program
from tolva import InputError, UsageError
from tolva.genomics import arrays
from tolva.genomics.arrays import line_blocks
from tolva.prediction.sources import PastedText

GENE = Gene()
VARIANTS = [GENE.change(7, "T"), GENE.change(20, "T")]
CLEAN = vcf_text(VARIANTS)


@pytest.fixture
def files(tmp_path):
    return write_genome(tmp_path, GENE)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("##fileformat=VCFv4.2\n", ""),
        "##source=x\n" + CLEAN,
        CLEAN.replace("#CHROM", "##CHROM"),
        CLEAN.partition(COLUMNS)[2],
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\t", "  ").replace("\n", "\n\n"),
        CLEAN.replace("\t.\t.\t.\n", "\n").rstrip(),
        CLEAN.lower().replace("chr1", "1"),
    ],
)
def test_sloppy_files_read_as_clean_ones(tmp_path, files, text):
    (tmp_path / "a.vcf").write_bytes(text.encode())
    assert rows_of(tmp_path / "a.vcf", **files)["substitution"].to_list() == ["R3C", "D7V"]


@pytest.mark.parametrize("form", "zbu")
@pytest.mark.parametrize("piped", [False, True])
def test_compressed_and_binary_forms(tmp_path, files, form, piped, monkeypatch):
    text = vcf_text(VARIANTS, header="##fileformat=VCFv4.2\n##contig=<ID=chr1>\n")
    path = tmp_path / "calls"
    subprocess.run(
        [program("bcftools"), "view", f"-O{form}", "-o", path], input=text.encode(), check=True
    )
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert rows_of("-" if piped else path, **files)["substitution"].to_list() == ["R3C", "D7V"]


def test_a_file_cut_short_is_refused(tmp_path, files):
    path = tmp_path / "a.vcf.gz"
    with pysam.BGZFile(str(path), "wb") as file:
        file.write(CLEAN.encode())
    for content in (path.read_bytes()[:-28], gzip.compress(CLEAN.encode())[:-12]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="cut short"):
            rows_of(path, **files)


def test_bad_records_get_rows_of_their_own(files):
    text = (
        CLEAN
        + "chr1\tx\t.\tA\tC\nchr1\t5\nchr1\t5\t.\tA\t?\nchr9\t5\t.\tA\tC\nchr1\t999\t.\tA\tC\n"
    )
    rows = rows_of(PastedText(text), **files)
    assert rows["status"].to_list()[2:] == ["unreadable"] * 3 + [
        "unknown_contig",
        "reference_mismatch",
    ]
    assert rows["message"][3].startswith("Line 6 ")


def shifted(gene, places):
    """As called on an assembly in which the contig has one base more."""
    return [(gene.contig, at, gene.sequence[at], "N") for at in places]


def test_a_wrong_assembly_is_diagnosed_even_outside_genes(tmp_path):
    with pytest.raises(InputError, match=r"of 15 variants \(\d+%\).*another assembly"):
        mapped(tmp_path, GENE, shifted(GENE, range(1, 16)))


def test_one_wrong_contig_is_distrusted_as_a_whole(tmp_path):
    other = Gene(contig="chr2", name="T2", symbol="TWO")
    variants = [GENE.other_base(number) for number in range(1, 40)] + shifted(other, range(31, 43))
    rows = rows_of(PastedText(vcf_text(variants)), **write_genome(tmp_path, GENE, other))
    assert set(rows.filter(chrom="chr2")["status"]) == {"reference_mismatch"}
    assert "reference_mismatch" not in rows.filter(chrom="chr1")["status"]


def test_a_single_mismatch_is_a_row(tmp_path):
    rows = mapped(tmp_path, GENE, [VARIANTS[0], ("chr1", GENE.places[19], "G", "T")])
    assert rows["status", "message", "gene"].row(1) == (
        "reference_mismatch",
        "REF is G, but the genome has A.",
        "ONE",
    )


def test_contigs_that_match_nothing_are_named(tmp_path, caplog):
    with pytest.raises(InputError, match="it has LG7, and the genome chr1"):
        mapped(tmp_path, GENE, [("LG7", 5, "A", "C")])
    mapped(tmp_path, GENE, [*VARIANTS, ("LG7", 5, "A", "C")])
    assert "LG7" in caplog.text


def test_a_vcf_without_consequences_asks_for_its_genome():
    text = vcf_text(VARIANTS, header="##contig=<ID=chrX,length=156040895>\n")
    with pytest.raises(UsageError, match=r"--assembly.*GRCh38"):
        rows_of(PastedText(text))


def test_a_panel_keeps_only_its_genes(tmp_path, caplog):
    other = Gene(contig="chr2", name="T2", symbol="TWO")
    files = write_genome(tmp_path, GENE, other)
    text = PastedText(vcf_text([*VARIANTS, other.change(7, "T")]))
    assert rows_of(text, **files, genes=["two", "NOPE"])["gene"].to_list() == ["TWO"]
    assert "NOPE" in caplog.text
    assert rows_of("T1:c.7C>T", "T2:c.7C>T", **files, genes="TWO")["gene"].to_list() == ["TWO"]
    with pytest.raises(InputError, match="none of the panel's genes"):
        rows_of(text, **files, genes="NOPE")


def test_the_ancestral_allele_and_kept_columns(tmp_path):
    variants = [(*VARIANTS[0], "DP=7;AA=t|||;DB"), (*VARIANTS[1], "XAA=T;AA=A")]
    rows = mapped(tmp_path, GENE, variants, keep_columns=["filter", "DP", "DB"])
    assert rows["flags", "filter", "DP", "DB"].rows() == [
        ("alt_is_ancestral", ".", "7", "DB"),
        (None, ".", None, None),
    ]


def test_zygosity_at_any_ploidy(tmp_path):
    calls = ["0/1", "1|1", "1", "0/0", "./.", "./1", "1/2", "0/1/1/1", "2/2/2", "./0"]
    record = ("chr1", GENE.places[6], "C", "T,G", ".", "GT:DP", *(f"{call}:9" for call in calls))
    names = [f"s{number}" for number in range(len(calls))]
    first, second = mapped(tmp_path, GENE, [record], names).to_dicts()
    assert [first[f"{name}_genotype"] for name in names] == calls
    assert [first[f"{name}_copies"] for name in names] == [1, 2, 1, 0, None, 1, 1, 3, 0, 0]
    assert " ".join(first[f"{name}_zygosity"] for name in names) == (
        "heterozygous homozygous hemizygous absent missing unknown heterozygous heterozygous "
        "absent unknown"
    )
    assert (second["s8_zygosity"], second["s8_copies"]) == ("homozygous", 3)


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("first", "second", "copies"),
    [
        ("0|1:5", "0|1:5", 1),
        ("1/1:.", "1/1:.", 2),
        ("1/1:.", "0/1:.", 1),
        ("0|1:5", "1|0:5", 0),
        ("0|1:5", "0|1:8", 0),
        ("0/1:.", "0/1:.", 0),
    ],
)
def test_phased_variants_of_a_codon_are_combined(tmp_path, strand, first, second, copies):
    gene = Gene(strand=strand)  # TGG becomes CGG, TGT, or together CGT
    variants = [
        (*gene.change(13, "G"), ".", "GT:PS", first),
        (*gene.change(14, "C"), ".", "GT:PS", second),
    ]
    rows = mapped(tmp_path, gene, sorted(variants), ["s"])
    joint = pl.col("flags").str.contains("combined_codon")
    assert set(rows.filter(~joint)["substitution"]) == {"W5G", "W5S"}
    assert rows.filter(joint)["substitution", "hgvs_c", "s_copies"].rows() == (
        [("W5A", "c.13_14delinsGC", copies)] if copies else []
    )


@pytest.mark.parametrize("strand", "+-")
def test_the_size_of_blocks_changes_nothing(tmp_path, monkeypatch, strand):
    gene = Gene(strand=strand)
    sites = [(number, 0) for number in (7, 8, 13, 14, 15, 20)] + [
        (13, step) for step in range(5, 9)
    ]
    variants = [(*site, ".", "GT", "1|0") for site in sorted(gene.other_base(*s) for s in sites)]
    whole = mapped(tmp_path, gene, variants, ["s"])
    monkeypatch.setattr(arrays, "BLOCK_CHARACTERS", 1)
    text = PastedText(vcf_text(variants, ["s"]))
    batches = requests_of(text, **write_genome(tmp_path, gene), samples=True)
    assert len(batches) > 2
    assert pl.concat(batch.rows for batch in batches).equals(whole)
    assert whole["flags"].str.contains("combined_codon").sum() == 2


@pytest.mark.parametrize("already_read", [0, 30, 55])
def test_the_limit_on_a_line_is_exact(already_read, monkeypatch):
    def lengths(length):
        text = f"first\n{'x' * length}\nlast\n"
        blocks = line_blocks(io.StringIO(text[already_read:]), "calls", text[:already_read], 50)
        return [len(line) for block in blocks for line in block]

    monkeypatch.setattr("tolva.genomics.arrays.BLOCK_CHARACTERS", 10)
    assert lengths(50) == [5, 50, 4]
    with pytest.raises(InputError, match="limit of 50 characters"):
        lengths(51)
