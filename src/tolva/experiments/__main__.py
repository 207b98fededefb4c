"""Reruns the experiments of the PON-P2 and PON-All papers. A stopped run goes on where it was."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from tolva.cli.console import log_to_stderr, progress_on_stderr
from tolva.errors import SetupError, TolvaError
from tolva.evidence.block import HOMOLOGS, ORTHOLOGS
from tolva.experiments.data import Data
from tolva.experiments.running import EXPERIMENTS, run_experiments
from tolva.experiments.sizes import SIZES
from tolva.experiments.study import Study
from tolva.home import Home
from tolva.models.model import Model
from tolva.reference.library import References
from tolva.threads import available_cores
from tolva.training.recipe import Run


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser("python -m tolva.experiments", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the development data")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--size", choices=SIZES, default="reduced")
    parser.add_argument(
        "--only", nargs="+", choices=EXPERIMENTS, metavar="NAME", help=", ".join(EXPERIMENTS)
    )
    parser.add_argument("--swissprot", type=Path, metavar="FASTA", help="for SIFT4G to search")
    parser.add_argument("--home", type=Path, metavar="DIR", help="has the development reference")
    parser.add_argument("--threads", type=int, default=available_cores(), metavar="N")
    options = parser.parse_args(arguments)
    if options.threads < 1:
        parser.error("--threads must be 1 or more")
    log_to_stderr()
    try:
        home = Home.locate(options.home, offline=True)
        references = References(home)
        if not (references.has(HOMOLOGS) and references.has(ORTHOLOGS)):
            raise SetupError(f"{home.root} lacks homologs or orthologs. Run `make reference`.")
        with progress_on_stderr() as progress:
            data = Data.read(options.data, home, options.threads, progress)
            run = Run(options.output / "work", threads=options.threads, progress=progress)
            size, model = SIZES[options.size], Model("pon-all")
            study = Study(data, size, options.output, run, model, options.swissprot)
            run_experiments(study, options.only or EXPERIMENTS, references.versions())
    except (TolvaError, OSError) as error:
        sys.exit(f"tolva: {error}")


if __name__ == "__main__":
    main()
