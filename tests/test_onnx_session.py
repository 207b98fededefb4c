import platform
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.support import example_sequence, fasta_text, program
from tolva.onnx_graph import Graph

# Prints a product of full-range bytes, then scans once for each home.
PROBE_AND_SCAN = """
import sys
from pathlib import Path
import numpy as np
from tolva.cli import main
from tolva.onnx_session import load_session

probe, fasta, *homes = sys.argv[1:]
[product] = load_session(Path(probe), if_damaged="").run(None, {"x": np.full((4, 16), 255, "u1")})
print(product[0, 0])
for home in homes:
    assert main(["scan", fasta, "--home", home, "--threads", "1", "-o", f"{home}.parquet"]) == 0
"""


def test_the_runtime_keeps_no_telemetry(tmp_path):
    """Where it reports, it first puts a device identifier and a queue in the user's cache."""
    (user := tmp_path / "user").mkdir()
    loading = "from tolva.models.model import Model; Model('fast')"
    subprocess.run([sys.executable, "-c", loading], env={"HOME": str(user)}, check=True)
    assert list(user.iterdir()) == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates another x86 processor")
def test_scores_hold_on_a_processor_without_vnni(home, tmp_path, tolva):
    emulator = [program("qemu-x86_64"), "-cpu", "Haswell"]
    probe, fasta, fresh = tmp_path / "probe.onnx", tmp_path / "p.fasta", tmp_path / "fresh"
    graph, one = Graph(), np.ones(1, np.float32)
    product = graph.runtime_node(
        "MatMulIntegerToFloat", ["x", np.full((16, 16), 127, np.int8), one, one]
    )
    probe.write_bytes(graph.serialised({"x": np.uint8}, [product]))
    fasta.write_text(fasta_text({"p": example_sequence()[:60]}))
    fresh.mkdir()
    (fresh / home.language_models.name).symlink_to(home.language_models)
    assert tolva("scan", fasta, "-o", tmp_path / "native.parquet").status == 0

    command = [*emulator, sys.executable, "-c", PROBE_AND_SCAN, probe, fasta, home.root, fresh]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    # Only the kernels for processors without VNNI clip the sum of each pair to 16 bits.
    assert float(printed) == 8 * np.iinfo(np.int16).max
    native, from_store, computed = (
        pl.read_parquet(f"{path}.parquet") for path in (tmp_path / "native", home.root, fresh)
    )
    assert (from_store["probability"] - native["probability"]).abs().max() < 2e-4
    differences = (computed["probability"] - native["probability"]).abs()
    assert differences.mean() < 0.03 and differences.max() < 0.25
    assert {"neutral", "pathogenic"} not in map(
        set, zip(native["class"], computed["class"], strict=True)
    )
