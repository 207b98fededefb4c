"""Accuracy with the development reference."""

from collections.abc import Mapping
from itertools import combinations

import polars as pl

from scripts.accuracy.common import MEASURES, Data, Scored, measures, print_table
from tolva.evaluation.jobs import evaluate_scans
from tolva.evaluation.report import evaluate
from tolva.evidence.block import GO, HOMOLOGS, LANGUAGE_MODEL, ORTHOLOGS, SITES
from tolva.models.acmg import STRENGTHS

_CALLS = (("MCC of calls", "mcc_with_rejection"), ("coverage", "coverage_with_rejection"))
_AUC, _WITHIN = ("AUC", "auc"), ("within-protein AUC", "within_protein_auc")
_ERROR = ("calibration error", "calibration_error")
# A title, the group, the peer whose rows are used, and the measures.
HEADLINES = (
    ("AlphaMissense's rows", "human", "AlphaMissense", (_AUC, _WITHIN, *_CALLS)),
    ("PON-P2's rows", "human", "PON-P2", (_AUC, *_CALLS)),
    *(
        (f"{peer}'s rows", "human", peer, (_AUC,))
        for peer in ("REVEL", "CADD", "GEMME", "E-SNPs&GO")
    ),
    ("all human", "human", None, (_AUC, _WITHIN, _ERROR, *_CALLS)),
    ("plants (PolyPhen-2)", "plant", "PolyPhen-2", (_AUC,)),
    ("plants", "plant", None, (_ERROR, *_CALLS)),
    ("E. coli (SIFT)", "bacterium", "SIFT", (_AUC,)),
    ("yeast (SIFT)", "fungus", "SIFT", (_AUC,)),
    ("fly, harmful rows only", "animal", None, (("sensitivity", "sensitivity"),)),
)


def _cells(report: pl.DataFrame, decimals: int = 3) -> dict[tuple[str, ...], str]:
    return {
        tuple(key): f"{value:.{decimals}f}"
        + (
            ""
            if lower is None or upper is None
            else f" [{lower:.{decimals}f}, {upper:.{decimals}f}]"
        )
        for *key, value, lower, upper in report.drop_nulls("value").rows()
    }


def headlines(scored: Mapping[str, Scored], data: Data) -> None:
    cells = [_cells(evaluate(each.results(), peers=data.peers)) for each in scored.values()]
    rows = []
    for title, group, peer, wanted in HEADLINES:
        place = (group, "included", f"peer:{peer}" if peer else "all")
        for name, measure in wanted:
            ours = [each.get((*place, "tolva", measure), "-") for each in cells]
            rows.append([title, name, *ours, cells[0].get((*place, peer, measure), "")])
    excluded = [each["human", "excluded", "peer:AlphaMissense", "tolva", "auc"] for each in cells]
    peer = cells[0]["human", "excluded", "peer:AlphaMissense", "AlphaMissense", "auc"]
    rows.insert(1, ["the same, without start codons", "AUC", *excluded, peer])
    print_table("Beside the peers", ["rows", "measure", *scored, "peer"], rows)


def evidence(scored: Mapping[str, Scored], data: Data) -> None:
    for name, each in scored.items():
        blocks = [block for block in each.predictor.model.manifest.blocks if block != SITES]
        optional = [block for block in (HOMOLOGS, ORTHOLOGS, GO) if block in blocks]
        fixed = [LANGUAGE_MODEL] if LANGUAGE_MODEL in blocks else []
        choices = [[*fixed, *used] for size in range(4) for used in combinations(optional, size)]
        choices += [[*blocks, SITES], *([[*optional, SITES]] if fixed else [])]
        rows = []
        for used in choices:
            results = each.results({*blocks, SITES} - set(used))
            human, plant = (measures(results.filter(group=group)) for group in ("human", "plant"))
            clinical = measures(results.filter("clinical"))
            rows.append(
                [
                    ", ".join(used) or "none",
                    *clinical[:2],
                    *clinical[3:],
                    human[2],
                    plant[0],
                    plant[2],
                ]
            )
        header = [*MEASURES[:2], *MEASURES[3:], "human error", "plant AUC", "plant error"]
        print_table(f"{name}, by evidence", ["evidence", *header], rows)


def acmg(scored: Mapping[str, Scored], data: Data) -> None:
    reviewed = (pl.col("stars") > 0) & (pl.col("group") == "human")
    results = {name: each.results() for name, each in scored.items()}
    for name, each in scored.items():
        if each.predictor.model.manifest.language_model:
            results[f"{name}, no reference"] = each.results([HOMOLOGS, ORTHOLOGS, GO, SITES])
    cells = [_cells(evaluate(each.filter(reviewed))) for each in results.values()]
    rows = [
        [
            strength,
            *(
                each.get(
                    ("human", "excluded", f"acmg:{strength}", "tolva", "likelihood_ratio"),
                    "not given",
                )
                for each in cells
            ),
        ]
        for strength in STRENGTHS[1:]
    ]
    print_table("Likelihood ratios on rows with a ClinVar star", ["strength", *results], rows)


def weaknesses(scored: Mapping[str, Scored], data: Data) -> None:
    domains = pfam_regions(data)
    position = pl.col("substitution").str.extract(r"(\d+)").cast(pl.Int64)
    inside = (
        data.labels.join(domains, on="protein")
        .filter(position.is_between("start", "end"))
        .select("protein", "substitution", in_domain=True)
        .unique()
    )
    human = (pl.col("group") == "human") & (position > 1)
    kinds = {
        "human, in a Pfam domain": human & pl.col("in_domain"),
        "human, outside any": human & pl.col("in_domain").is_null(),
        "human, no orthologs": human & ~pl.col("evidence").str.contains(ORTHOLOGS),
        "any species, no homologs": ~pl.col("evidence").str.contains(HOMOLOGS),
    }
    rows = []
    for name, each in scored.items():
        results = each.results().join(inside, on=["protein", "substitution"], how="left")
        for kind, chosen in kinds.items():
            if (
                part := results.filter(chosen)
            ).height and ORTHOLOGS in each.predictor.model.manifest.blocks:
                harmful = part.filter(label=1)["class"]
                rows.append(
                    [kind, name, part.height, *measures(part), (harmful == "neutral").mean()]
                )
    header = ["rows", "model", "count", *MEASURES, "harmful called neutral"]
    print_table("Weak places", header, sorted(rows, key=lambda row: list(kinds).index(row[0])))


def scans(scored: Mapping[str, Scored], data: Data) -> None:
    assays = data.folder / "dms_assays.tsv"
    taxa = pl.read_csv(assays, separator="\t").select("taxon", assay="DMS_id")
    kinds = {
        "all": pl.lit(True),
        "unlike any training protein": ~pl.col("near_training"),
        "at least 90% identical to one": pl.col("near_training"),
        "viruses": pl.col("taxon") == "Virus",
    }
    tables = [
        evaluate_scans(
            each.predictor, data.folder / "dms_scores.tsv.gz", assays, data.proteins
        ).table.join(taxa, on="assay")
        for each in scored.values()
    ]
    peers = ("GEMME", "VespaG")
    rows = []
    for kind, chosen in kinds.items():
        parts = [table.filter(chosen) for table in tables]
        ours = [part["spearman_tolva"].mean() for part in parts]
        rows.append(
            [kind, parts[0].height, *ours, *(parts[0][f"spearman_{peer}"].mean() for peer in peers)]
        )
    print_table("Mutational scans, mean Spearman", ["assays", "count", *scored, *peers], rows)


def pfam_regions(data: Data) -> pl.DataFrame:
    regions = pl.read_csv(
        data.folder / "annotation/pfam37_regions_9606.tsv.gz",
        separator="\t",
        has_header=False,
        comment_prefix="#",
        infer_schema=False,
    )
    protein, start, end = (pl.nth(index) for index in range(3))
    return regions.select(protein=protein, start=start.cast(int), end=end.cast(int))
