"""Prints the tables. Run it from the checkout as `python -m scripts.accuracy DATA`."""

import argparse
from pathlib import Path

import platformdirs

from scripts.accuracy import tables
from scripts.accuracy.common import Data, Scored
from scripts.accuracy.other_references import other_references
from tolva import Predictor

MODELS = ("fast", "standard", "accurate", "pon-all")

SECTIONS = {
    section.__name__: section
    for section in (
        tables.headlines,
        tables.evidence,
        tables.acmg,
        tables.weaknesses,
        tables.scans,
        other_references,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the development data")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = parser.parse_args()
    data = Data(arguments.data, platformdirs.user_cache_path("tolva") / "other-references")
    scored = {name: Scored(Predictor(name, offline=True), data) for name in arguments.models}
    for section in arguments.sections:
        SECTIONS[section](scored, data)


if __name__ == "__main__":
    main()
