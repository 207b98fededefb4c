"""Whether memory stays flat as the input grows."""

from benchmarks import calls, table
from benchmarks.bench import Bench
from benchmarks.measure import in_new_process

TITIN = "Q8WZ42"
# The shorter two thirds keep the largest run under a minute.
LENGTHS = range(30, 700)
COLD_LENGTHS = range(30, 300)


def by_size(bench: Bench) -> None:
    table.header(
        "All substitutions, to Parquet. Python's peak is tolva's own process; the command line's "
        "is the largest process, which when cold may be MMseqs2 with its mapped index.",
        "",
    )
    for count in 100, 1_000:
        draw = bench.draw(bench.scaled(count), COLD_LENGTHS)
        cost = in_new_process(calls.scan, bench.cold("fast"), draw.fasta, bench.parquet)
        table.row(f"`fast`, cold, {draw}", table.PYTHON, cost)
    for count in 100, 1_000, 10_000:
        draw = bench.draw(bench.scaled(count), LENGTHS)
        cost = bench.scan(bench.stored("standard", draw), draw)
        table.row(f"`standard`, from the store, {draw}", table.COMMAND_LINE, cost)
    if bench.given.scale >= 1:
        titin = bench.named([TITIN])
        cost = bench.scan(bench.cold("standard"), titin)
        table.row(f"`standard`, cold, titin: {titin}", table.COMMAND_LINE, cost)
