"""A job's files: what was submitted, and what came of it."""

import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl

from tolva.files import PARTIAL_PREFIX, replacing
from tolva.genomics.carried import ALLELE, HEADER, LINE
from tolva.outputs.write import FORMATS, write_results
from tolva.plots.html_report import MAXIMUM_ROWS
from tolva.protein import Protein
from tolva.web.run import Run
from tolva.web.submission import Submission
from tolva.web.uploads import Upload

_RECORD_COLUMNS = (HEADER, LINE, ALLELE)
_PROTEIN_SCHEMA = {
    **dict.fromkeys(("name", "sequence", "sequence_id"), pl.String()),
    "taxon": pl.Int64(),
    "entries": pl.List(pl.String),
}
_ROWS_AT_ONCE = 200_000
_RECORDS_AT_ONCE = 50_000
# A workbook is written cell by cell in Python, which slows every other answer meanwhile.
_MOST_ROWS = {".vcf": 0, ".html": MAXIMUM_ROWS, ".xlsx": 100_000}


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def scratch(self) -> Path:
        return self.path / "scratch"

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def save_input(self, submission: Submission, uploads: Mapping[str, Upload]) -> None:
        files = {field: [each.path.name, *each[1:]] for field, each in uploads.items()}
        fields = submission.model_dump(exclude={"email"})
        self._write("input.json", {"submission": fields, "uploads": files})

    def load_input(self) -> tuple[Submission, dict[str, Upload]]:
        saved = self._read("input.json")
        return Submission(**saved["submission"]), {
            field: Upload(self.path / name, *rest)
            for field, (name, *rest) in saved["uploads"].items()
        }

    def produce(self, run: Run) -> None:
        for partial in self.path.glob(f"{PARTIAL_PREFIX}*"):  # of a run that was killed
            partial.unlink()
        metadata = run.predictor.metadata()
        write_results(run.frames(keep_records=True), self.path / "results.parquet", metadata)
        proteins = [
            (each.name, each.sequence, each.sequence_id, each.taxon, list(each.entries))
            for each in run.proteins.values()
        ]
        with replacing(self.path / "proteins.parquet") as scratch:
            pl.DataFrame(proteins, _PROTEIN_SCHEMA, orient="row").write_parquet(scratch)
        counts = {
            name: dict(
                self.results()
                .select(pl.col(name).drop_nulls().value_counts(sort=True).struct.unnest())
                .collect()
                .iter_rows()
            )
            for name in ("status", "class")
        }
        self._write(
            "summary.json",
            {
                "rows": sum(counts["status"].values()),
                "statuses": counts["status"],
                "classes": counts["class"],
                "notes": run.notes,
                "metadata": metadata,
                "has_records": LINE in self._everything().collect_schema(),
            },
        )

    def summary(self) -> dict[str, Any]:
        return self._read("summary.json")

    def results(self) -> pl.LazyFrame:
        return self._everything().drop(_RECORD_COLUMNS, strict=False)

    def protein(self, name: str | None) -> Protein | None:
        proteins = pl.scan_parquet(self.path / "proteins.parquet", glob=False)
        found = proteins.filter(pl.col("name").eq_missing(name)).collect().to_dicts()
        for row in found:
            return Protein(entries=tuple(row.pop("entries")), **row)
        return None

    def formats(self) -> list[str]:
        summary = self.summary()
        rows = summary["rows"]
        formats = [suffix[1:] for suffix in FORMATS if rows <= _MOST_ROWS.get(suffix, rows)]
        return [*formats, "vcf", "vcf.gz"] if summary["has_records"] else formats

    def export(self, suffix: str) -> Path:
        """Written when it is first asked for."""
        path = self.path / f"download.{suffix}"
        if path.exists():
            return path
        metadata = self.summary()["metadata"]
        if suffix in ("vcf", "vcf.gz"):
            write_results(self._whole_records(), path, metadata)
        else:
            write_results(self.results().collect_batches(chunk_size=_ROWS_AT_ONCE), path, metadata)
        return path

    def _whole_records(self) -> Iterator[pl.DataFrame]:
        """In pieces, none of which ends among the rows of a record."""
        rows = self._everything()
        starts = rows.select(LINE).with_row_index().drop_nulls().select("index")
        cuts = starts.collect(engine="streaming").to_series()[_RECORDS_AT_ONCE::_RECORDS_AT_ONCE]
        for start, stop in pairwise([0, *cuts, self.summary()["rows"]]):
            yield rows.slice(start, stop - start).collect()

    def _everything(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path / "results.parquet", glob=False)

    def _read(self, name: str) -> Any:
        return json.loads((self.path / name).read_bytes())

    def _write(self, name: str, content: object) -> None:
        with replacing(self.path / name) as scratch:
            scratch.write_text(json.dumps(content))
