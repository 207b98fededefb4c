"""Keeps each finished step in the work folder, so that a stopped run goes on from there."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tolva.evidence.block import fingerprint
from tolva.files import replacing
from tolva.training.recipe import Run

Result = TypeVar("Result")


def within(run: Run, step: str) -> Run:
    (run.work / step).mkdir(parents=True, exist_ok=True)
    return replace(run, work=run.work / step)


def kept(path: Path, make: Callable[[], bytes]) -> bytes:
    """What `make` gave an earlier run, if that is whole. The file's first line is a checksum."""
    if path.exists():
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum == fingerprint(content).encode():
            return content
    content = make()
    with replacing(path) as scratch:
        scratch.write_bytes(fingerprint(content).encode() + b"\n" + content)
    return content


def kept_as_json(path: Path, make: Callable[[], Result]) -> Result:
    return json.loads(kept(path, lambda: json.dumps(make(), indent=1).encode()))
