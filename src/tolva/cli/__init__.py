"""The command line. Commands import what they need when they run, so that help is instant."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from tolva import __version__
from tolva.cli import console, plot, reference, store
from tolva.cli.evaluate import evaluate
from tolva.cli.precompute import precompute
from tolva.cli.predict import predict
from tolva.cli.scan import scan
from tolva.cli.serve import serve
from tolva.cli.train import train
from tolva.errors import TolvaError, UsageError

app = typer.Typer(
    help="Predicts whether an amino acid substitution is harmful, in any organism.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Commands, in the order that help lists them.
app.command()(predict)
app.command()(scan)
app.add_typer(reference.app, name="reference")
app.command()(precompute)
app.add_typer(store.app, name="store")
app.command()(train)
app.command()(evaluate)
app.add_typer(plot.app, name="plot")
app.command()(serve)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tolva {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    console.log_to_stderr()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Expected errors become one line here."""
    try:
        app(arguments, prog_name="tolva")
    except SystemExit as stop:
        return int(stop.code or 0)
    except TolvaError as error:
        print(f"tolva: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        print(f"tolva: {place}{error.strerror or error}", file=sys.stderr)
        return 1
    return 0


def run() -> None:
    # Imports leave many objects and no garbage. Searching them for cycles, as they load and again
    # at exit, would take a quarter of a short run.
    gc.set_threshold(50_000)
    # A cluster's time limit arrives as SIGTERM; as an exception, it lets partial files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    status = main()
    gc.freeze()
    sys.exit(status)
