"""`tolva plot`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option, Typer

from tolva.cli import options
from tolva.cli.predicting import predictor_of
from tolva.errors import UsageError
from tolva.extras import needs_extra

if TYPE_CHECKING:
    from tolva.plots.curves import Predictions

ALPHAFOLD = "alphafold"

app = Typer(help="Draw figures, as HTML, PNG or SVG.", no_args_is_help=True, rich_markup_mode=None)

Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help=".html, .png or .svg.")]
Sources = Annotated[
    list[str],
    Argument(
        metavar="[NAME=]SOURCE...",
        help="A table from `tolva evaluate --predictions`, or a folder from `tolva train`.",
    ),
]
Group = Annotated[str | None, Option(metavar="NAME", help="Only this value of the group column.")]


@app.callback()
def _every_figure(context: Context) -> None:
    context.with_resource(needs_extra("plots"))


@app.command("map")
def saturation_map(
    context: Context,
    protein: Annotated[str, Argument(metavar="PROTEIN", help="A FASTA file or an identifier.")],
    output: Output,
    fasta: options.FastaOption = None,
    model: options.ModelOption = "standard",
    without: options.WithoutOption = None,
    species: options.SpeciesOption = None,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """The saturation map of one protein, with its sites."""
    from tolva.plots import scanning
    from tolva.plots.save import check_figure_output, save_figure

    check_figure_output(output)
    with predictor_of(context) as predictor:
        figure = scanning.saturation_map(protein, predictor, fasta=fasta)
    save_figure(figure, output)


@app.command()
def orthologs(
    context: Context,
    proteins: Annotated[
        list[str],
        Argument(metavar="PROTEIN...", help="FASTA files or identifiers; the first one leads."),
    ],
    output: Output,
    region: Annotated[
        str | None, Option(metavar="START-END", help="Residues of the first protein.")
    ] = None,
    structure: Annotated[
        str | None,
        Option(metavar="FILE", help=f"PDB or mmCIF of the first protein, or `{ALPHAFOLD}`."),
    ] = None,
    save_structure: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save it as .pdb or .cif, with the counts as B-factors."),
    ] = None,
    fasta: options.FastaOption = None,
    model: options.ModelOption = "standard",
    without: options.WithoutOption = None,
    threads: options.ThreadsOption = None,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Aligned saturation maps, and the count of harmful substitutions on a structure."""
    from tolva.outputs.write import refuse_overwriting
    from tolva.plots.grid import grid_of
    from tolva.plots.orthologs import MOST_ORTHOLOGS, orthologs_figure
    from tolva.plots.save import check_figure_output, save_figure
    from tolva.plots.scanning import proteins_to_draw, scan_of
    from tolva.plots.structure import check_structure_output, read_structure
    from tolva.reference.alphafold import fetch_structure

    check_figure_output(output)
    if save_structure:
        if not structure:
            raise UsageError(f"--save-structure needs --structure: a file, or `{ALPHAFOLD}`.")
        check_structure_output(save_structure)
        refuse_overwriting([save_structure], [structure])
    with predictor_of(context) as predictor:
        found = proteins_to_draw(predictor, proteins, fasta, most=MOST_ORTHOLOGS)
        first = found[0]
        shown = _region(region, len(first))
        if structure and structure.lower() == ALPHAFOLD:
            structure = str(fetch_structure(first.sequence_id, first.sequence, predictor.home))
        matched = read_structure(Path(structure), first) if structure else None
        grids = [grid_of(scan_of(predictor, each), each.sequence) for each in found]
    save_figure(orthologs_figure(found, grids, shown, matched), output)
    if matched and save_structure:
        matched.save(grids[0].harmful, save_structure)


@app.command()
def roc(sources: Sources, output: Output, group: Group = None) -> None:
    """ROC curves, with their AUC."""
    from tolva.plots.curves import roc_figure
    from tolva.plots.save import save_figure

    save_figure(roc_figure(_predictions(sources, group)), output)


@app.command()
def calibration(sources: Sources, output: Output, group: Group = None) -> None:
    """The share of harmful rows at each predicted probability."""
    from tolva.plots.curves import calibration_figure
    from tolva.plots.save import save_figure

    save_figure(calibration_figure(_predictions(sources, group)), output)


@app.command()
def coverage(sources: Sources, output: Output, group: Group = None) -> None:
    """Accuracy as ever less confident rows are called."""
    from tolva.plots.curves import coverage_figure
    from tolva.plots.save import save_figure

    save_figure(coverage_figure(_predictions(sources, group)), output)


@app.command()
def cuboids(
    sources: Sources,
    output: Output,
    group: Group = None,
    peer: Annotated[
        str | None, Option(metavar="NAME", help="This peer of an evaluation, on its own rows.")
    ] = None,
    rejection: Annotated[bool, Option(help="Leave out the rows called unknown.")] = True,
) -> None:
    """Performance cuboids of several methods, with their OPM.

    A source may also be the table of `tolva evaluate -o`, or a table with the columns method, ppv,
    npv, sensitivity, specificity, accuracy and mcc.
    """
    from tolva.plots.cuboids import cuboids_figure
    from tolva.plots.save import save_figure
    from tolva.plots.sources import named_paths, read_measures

    methods: dict[str, Any] = {}
    for name, path in named_paths(sources).items():
        found = read_measures(name, path, group=group, peer=peer, rejection=rejection)
        methods |= {f"{key} ({name})" if key in methods else key: found[key] for key in found}
    save_figure(cuboids_figure(methods), output)


@app.command()
def importances(
    model: Annotated[Path, Argument(metavar="DIR", help="A folder from `tolva train`.")],
    output: Output,
    top: Annotated[int, Option(metavar="N", min=1, help="How many to show.")] = 30,
) -> None:
    """What a trained model relies on."""
    from tolva.plots.bars import importances_figure
    from tolva.plots.save import save_figure
    from tolva.plots.sources import read_importances

    save_figure(importances_figure(read_importances(model), top), output)


def _predictions(sources: list[str], group: str | None) -> "Predictions":
    from tolva.plots.sources import named_paths, read_predictions

    return {name: read_predictions(path, group) for name, path in named_paths(sources).items()}


def _region(text: str | None, length: int) -> range:
    if text is None:
        return range(length)
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[-:\N{EN DASH}]|\.\.)\s*([0-9]{1,9})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= length:
        raise UsageError(f"--region is START-END within 1-{length}, not {text!r}.")
    return range(int(found[1]) - 1, int(found[2]))
