"""Markdown tables, printed row by row as the timings end."""

from benchmarks.measure import Cost

COMMAND_LINE, PYTHON = "command line", "Python"


def header(note: str, figure: str) -> None:
    print(f"{note}\n\n| work | through | wall s | CPU s | peak MB | {figure} |")
    print("|---|---|--:|--:|--:|--:|", flush=True)


def row(work: str, through: str, cost: Cost, figure: str = "") -> None:
    wall, cpu = (f"{each:.3g}" if each < 100 else f"{each:,.0f}" for each in cost[:2])
    print(f"| {work} | {through} | {wall} | {cpu} | {cost.megabytes:,.0f} | {figure} |", flush=True)


def times_faster(cost: Cost, peer: Cost | None) -> str:
    return f"{peer.wall / cost.wall:,.1f}\N{MULTIPLICATION SIGN}" if peer else ""
