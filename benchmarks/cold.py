"""All substitutions of proteins that the store has never seen."""

from benchmarks import calls, table
from benchmarks.bench import MODELS, Bench, Draw
from benchmarks.measure import Cost, in_new_process, median
from tolva.precompute.estimate import readable_time

ABOUT_500 = range(475, 526)
HUMAN_RESIDUES = 11_000_000


def beside_sift4g(bench: Bench) -> None:
    table.header(
        "All substitutions, to Parquet. Cold is an empty store, and warm is the same command "
        "again. Python's time leaves out importing tolva and loading the model.",
        "against SIFT4G",
    )
    lone = bench.draw(1, ABOUT_500)
    _compare(bench, lone, [*MODELS, "accurate"])
    _compare(bench, bench.draw(bench.scaled(100)), list(MODELS))


def proteome(bench: Bench) -> None:
    _fill(bench, "standard", bench.draw(bench.scaled(40)))
    _fill(bench, "accurate", bench.draw(bench.scaled(20)))


def _fill(bench: Bench, model: str, draw: Draw) -> None:
    table.header("Filling an empty store.", "residues a second")
    cost, size = in_new_process(calls.precompute, bench.cold(model), draw.fasta)
    table.row(f"`{model}`, {draw}", table.PYTHON, cost, f"{draw.residues / cost.wall:,.0f}")
    factor, threads = HUMAN_RESIDUES / draw.residues, bench.given.threads
    times = (
        f"{readable_time(cost.wall * factor * threads / cores)} on {cores}"
        for cores in (threads, 8, 100)
    )
    print(
        f"\nThat is {size / draw.residues:.0f} bytes a residue. Extrapolated in proportion to "
        f"{HUMAN_RESIDUES:,} residues: {size * factor / 1e9:.2f} GB; {', '.join(times)} cores.\n"
    )


def _compare(bench: Bench, draw: Draw, models: list[str]) -> None:
    repeats = bench.given.repeats
    peers = list(filter(None, (bench.sift4g(draw) for _ in range(repeats))))
    if peer := median(peers) if peers else None:
        table.row(f"SIFT4G, {draw}", table.COMMAND_LINE, peer)

    def report(work: str, through: str, cost: Cost) -> None:
        table.row(f"{work}, {draw}", through, cost, table.times_faster(cost, peer))

    for model in models:
        costs = []
        for _ in range(repeats):
            setting = bench.cold(model)
            costs.append(bench.scan(setting, draw))
        report(f"`{model}`, cold", table.COMMAND_LINE, median(costs))
        report(f"`{model}`, warm", table.COMMAND_LINE, bench.scan(setting, draw))
        setting = bench.cold(model)
        for state in "cold", "warm":
            cost = in_new_process(calls.scan, setting, draw.fasta, bench.parquet)
            report(f"`{model}`, {state}", table.PYTHON, cost)
