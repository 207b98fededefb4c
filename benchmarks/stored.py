"""Answers from evidence that the store already holds."""

import polars as pl

from benchmarks import calls, table
from benchmarks.bench import MODELS, Bench, Draw
from benchmarks.measure import Cost, in_new_process, median

SIFT4G_SAMPLE = 100
LOADED_CALLS = 300


def exome(bench: Bench) -> None:
    table.header("A table of accessions and substitutions, from the store.", "against SIFT4G")
    draw = bench.draw(bench.scaled(6_000))
    names = list(draw.sequences)
    names += bench.random.choices(names, k=bench.scaled(5_000))
    changes, output = bench.scratch / "exome.tsv", bench.scratch / "results.tsv"
    columns = {"protein": names, "substitution": list(map(bench.substitution, names))}
    pl.DataFrame(columns).write_csv(changes, separator="\t")
    peer = _sift4g_on(bench, draw)
    for model in MODELS:
        setting = bench.stored(model, draw)
        command = "predict", changes, "-o", output, *setting.options()
        by_command = median(bench.tolva(*command) for _ in range(bench.given.repeats))
        if pl.read_csv(output, separator="\t")["probability"].has_nulls():
            raise SystemExit("The exome was not all scored. Is this the development reference?")
        by_call = in_new_process(calls.predict, setting, [changes])
        for through, cost in (table.COMMAND_LINE, by_command), (table.PYTHON, by_call):
            work = f"`{model}`, {len(names):,} substitutions in {draw}"
            table.row(work, through, cost, table.times_faster(cost, peer))


def saturation(bench: Bench) -> None:
    table.header("All substitutions from the store, to Parquet.", "substitutions a second")
    draw = bench.draw(bench.scaled(400))
    for model in MODELS:
        setting = bench.stored(model, draw)
        for through, cost in (
            (table.COMMAND_LINE, bench.scan(setting, draw)),
            (table.PYTHON, in_new_process(calls.scan, setting, draw.fasta, bench.parquet)),
        ):
            table.row(f"`{model}`, {draw}", through, cost, f"{19 * draw.residues / cost.wall:,.0f}")


def single(bench: Bench) -> None:
    table.header("One substitution from the store, each time in another protein.", "median of")
    draw, runs = bench.draw(bench.scaled(LOADED_CALLS)), 2 * bench.given.repeats + 1
    asked = [f"{name}:{bench.substitution(name)}" for name in draw.sequences]
    for model in MODELS:
        setting = bench.stored(model, draw)
        costs = [bench.tolva("predict", each, *setting.options()) for each in asked[:runs]]
        table.row(f"`{model}`", table.COMMAND_LINE, median(costs), str(len(costs)))
        loaded = in_new_process(calls.predict, setting, asked)
        table.row(f"`{model}`", "a loaded `Predictor`", loaded, str(len(asked)))
    helped = median(bench.tolva("--help") for _ in range(runs))
    table.row("`tolva --help`", table.COMMAND_LINE, helped, str(runs))


def _sift4g_on(bench: Bench, draw: Draw) -> Cost | None:
    whole = bench.given.whole_exome
    sample = draw if whole else bench.named(list(draw.sequences)[: bench.scaled(SIFT4G_SAMPLE)])
    if not (measured := bench.sift4g(sample)):
        return None
    table.row(f"SIFT4G, {sample}", table.COMMAND_LINE, measured)
    shortest = bench.named([min(draw.sequences, key=lambda name: len(draw.sequences[name]))])
    if whole or not (fixed := bench.sift4g(shortest)):
        return measured
    table.row(f"SIFT4G's fixed cost: {shortest}", table.COMMAND_LINE, fixed)
    factor = draw.residues / sample.residues
    wall, cpu = (
        start + max(total - start, 0) * factor
        for start, total in zip(fixed[:2], measured[:2], strict=True)
    )
    extrapolated = measured._replace(wall=wall, cpu=cpu)
    table.row(f"SIFT4G, {draw}, **extrapolated** by residues", table.COMMAND_LINE, extrapolated)
    return extrapolated
