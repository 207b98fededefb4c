"""Users' column names that Polars would read as patterns."""

import polars as pl
import pytest

from tests.support import EXAMPLES
from tolva import predict

NAMES = ["*", "^p.*$", "^.*$"]
KEPT = {f"{name}_": str(number) for number, name in enumerate(NAMES)}
LOCUS = {"genome": EXAMPLES / "locus.fasta", "annotation": EXAMPLES / "locus.gff3"}
TABLES = [
    ({"protein": "Q06187", "substitution": "R28C"}, {"fasta": EXAMPLES / "btk.fasta"}),
    ({"chrom": "locus", "pos": "142", "ref": "C", "alt": "T"}, LOCUS),
]


def table_with(cells):
    return pl.DataFrame(cells | {name: str(number) for number, name in enumerate(NAMES)})


def arguments(options):
    return [word for name, path in options.items() for word in (f"--{name}", path)]


@pytest.mark.parametrize(("cells", "options"), TABLES)
def test_they_reach_every_format(tolva, tmp_path, cells, options):
    table_with(cells).write_csv(table := tmp_path / "in.csv")
    for suffix in ("tsv", "json", "html", "parquet"):
        output = tmp_path / f"out.{suffix}"
        run = tolva("predict", table, *arguments(options), "--keep-columns", "-o", output)
        assert run.status == 0
        assert all(name.encode() in output.read_bytes() for name in KEPT)
    assert pl.read_parquet(output).row(0, named=True).items() >= KEPT.items()


@pytest.mark.parametrize(("cells", "options"), TABLES)
def test_a_frame_may_have_them(cells, options):
    [row] = predict(table_with(cells), keep_columns=True, **options).to_dicts()
    assert row["status"] == "scored" and row.items() >= KEPT.items()


@pytest.mark.parametrize(("cells", "options"), TABLES)
@pytest.mark.parametrize("name", NAMES)
def test_one_can_be_kept_by_name(tmp_path, cells, options, name):
    table_with(cells).write_csv(table := tmp_path / "in.csv")
    [row] = predict(table, keep_columns=name, **options).to_dicts()
    assert row.items() & KEPT.items() == {(f"{name}_", KEPT[f"{name}_"])}


def test_samples_may_have_them(tolva, tmp_path):
    trio = (EXAMPLES / "trio.vcf").read_text().replace("child\tmother\tfather", "\t".join(NAMES))
    (vcf := tmp_path / "trio.vcf").write_text(trio)
    outputs = ["-o", tmp_path / "out.parquet", "--summary", tmp_path / "summary.parquet"]
    assert tolva("predict", vcf, *arguments(LOCUS), *outputs).status == 0
    assert pl.read_parquet(tmp_path / "out.parquet")["*__genotype"][0] == "0/1"
