"""A few made-up proteins with homologs and orthologs, and ways to look at a store."""

import resource
import subprocess
import sys
from contextlib import contextmanager

from tests.reference.samples import changed, fasta, protein
from tolva.reference import building

PROTEINS = {f"P0000{number}": protein(number, 60 + 10 * number) for number in range(1, 9)}
HUMAN = {f"sp|{name}|X{name}_HUMAN OS=Homo sapiens OX=9606": s for name, s in PROTEINS.items()}
# Orthologs alone take no search, and so next to no time.
QUICK = ("--model", "fast", "--without", "homologs")


def add_orthologs(home, folder, position=7):
    folder.mkdir()
    for name, sequence in PROTEINS.items():
        rows = {"hg38": sequence, "mm10": changed(sequence, position, 30), "rn6": sequence}
        (folder / f"{name}.fasta").write_text(fasta(rows))
    building.add(home, "orthologs", [folder], homologs=False, replace=True)


def files_of(store):
    """The content of each finished entry."""
    found = store.glob("*/??/[0-9a-f]*")
    return {path.relative_to(store).as_posix(): path.read_bytes() for path in found}


@contextmanager
def largest_file(size):
    """Stands in for a full disk: a write fails part of the way through."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


_KILLED = """
import os, signal, sys
from tolva.cli import main
event, fragment, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
def hook(name, arguments):
    global count
    if name == event and fragment in str(arguments[0]) and not (count := count - 1):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
main(sys.argv[4:])
"""


def run_until_killed(event, fragment, count, *arguments):
    """Kills the command at the `count`th file operation `event` on a path that has `fragment`."""
    command = [sys.executable, "-c", _KILLED, event, fragment, count, *arguments]
    assert subprocess.run(list(map(str, command))).returncode == -9
