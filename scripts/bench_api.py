"""Times the web API on loopback: small and large requests, and 20 clients beside a batch job.

The server gets a home of its own, with the references of TOLVA_HOME and an empty store. Proteins
are BTK with seeded changes, so none is stored beforehand.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from tolva.alphabet import AMINO_ACIDS
from tolva.home import Home
from tolva.inputs.proteins import read_proteins

CLIENTS = 20
LARGE_ROWS = 100_000
BATCH_PROTEINS = 700
PATIENCE_SECONDS = 40
EXAMPLE = Path(__file__).parents[1] / "examples" / "btk.fasta"
[BTK] = read_proteins(EXAMPLE).sequences.values()


def measure(home: Home, model: str = "standard", seconds: float = 10) -> dict[str, str]:
    """Each measurement by name, in words."""
    chance, found = random.Random(0), {}

    def timed(name: str, call: Callable[[], object], repeats: int = 5) -> None:
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        found[name] = f"{1000 * statistics.median(times):,.0f} ms"

    with _server(home, model) as port, _client(port) as client:
        # By identifier where the references know it, as most requests are.
        known = _finished(client, "predict", {"variants": ["Q06187:R28C"]})["results"][0]
        own = {} if known["status"] == "scored" else {"sequences": EXAMPLE.read_text()}

        def changes(count: int) -> dict[str, Any]:
            return {"variants": [f"Q06187:{_change(chance)}" for _ in range(count)], **own}

        _finished(client, "predict", changes(1))
        new = {"variants": ["M1V"], "sequences": _relative(chance)}
        timed("1 substitution, new protein", lambda: _finished(client, "predict", new), 1)
        timed("1 substitution, stored", lambda: _finished(client, "predict", changes(1)), 50)
        timed("1,000 substitutions, stored", lambda: _finished(client, "predict", changes(1000)))
        scan = {"proteins": ["Q06187"], **own}
        timed("Scan of 659 residues, stored", lambda: _finished(client, "scan", scan))
        large, jobs = changes(LARGE_ROWS), []
        for name in ("first job", "later job"):
            title = f"{LARGE_ROWS:,} substitutions, stored, {name}"
            timed(title, lambda: jobs.append(_finished(client, "predict", large)), 1)
        place = f"/jobs/{jobs[-1]['id']}"
        for title, path in (
            ("A page of them, sorted", f"{place}?sort=probability&order=desc&page=1000"),
            ("A page of them, searched and sorted", f"{place}?search=r2&sort=substitution"),
        ):
            timed(title, lambda path=path: client.get(path).raise_for_status())
        download = f"/api{place}/download/tsv"
        timed("Their download as TSV", lambda: client.get(download).raise_for_status(), 1)

        fasta = "".join(f">p{number}\n{_relative(chance)}\n" for number in range(BATCH_PROTEINS))
        batch = client.post("/api/scan", json={"sequences": fasta}).raise_for_status()
        _wait(
            client, batch, lambda job: (job["progress"] or {}).get("task", "Starting") != "Starting"
        )
        times, lost = asyncio.run(_load(port, [changes(1) for _ in range(2000)], seconds))
        if (state := client.get(batch.headers["location"]).json()["state"]) != "running":
            raise RuntimeError(f"The batch job was {state} before the load ended.")
        cuts = statistics.quantiles(times, n=100)
        found[f"{CLIENTS} clients with no pause, beside a batch job"] = (
            f"median {1000 * cuts[49]:.0f} ms, 95th percentile {1000 * cuts[94]:.0f} ms, "
            f"{len(times) / seconds:.0f} a second, {lost} of {len(times):,} lost"
        )
    return found


@contextmanager
def _server(home: Home, model: str) -> Iterator[int]:
    with tempfile.TemporaryDirectory(prefix="tolva-bench-") as scratch:
        for shared in (home.references, home.language_models, home.programs):
            if shared.exists():
                Path(scratch, shared.name).symlink_to(shared)
        command = [sys.executable, "-c", "from tolva.cli import run; run()", "serve", "--port=0"]
        command += ["--offline", "--home", scratch, "--model", model]
        settings = {k: v for k, v in os.environ.items() if not k.startswith("TOLVA_")}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=settings) as server:
            try:
                for line in server.stderr or ():
                    if listening := re.search(r"on port (\d+)\. Stop", line):
                        yield int(listening[1])
                        return
                    print(line, end="", file=sys.stderr)
                raise RuntimeError("The server did not start.")
            finally:
                server.terminate()


def _client(port: int) -> httpx.Client:
    address = f"http://127.0.0.1:{port}"
    return httpx.Client(base_url=address, timeout=PATIENCE_SECONDS, trust_env=False)


def _finished(client: httpx.Client, endpoint: str, request: dict[str, Any]) -> dict[str, Any]:
    response = client.post(f"/api/{endpoint}", json=request).raise_for_status()
    if response.status_code == httpx.codes.ACCEPTED:
        return _wait(client, response, lambda job: job["state"] == "done")
    return response.json()


def _wait(
    client: httpx.Client, accepted: httpx.Response, reached: Callable[[dict], bool]
) -> dict[str, Any]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not reached(job := client.get(accepted.headers["location"]).json()):
        if job["error"] or time.monotonic() > deadline:
            raise RuntimeError(f"The job is {job['state']}: {job['error']}")
        time.sleep(0.05)
    return job


async def _load(port: int, requests: list[dict], seconds: float) -> tuple[list[float], int]:
    """On bare sockets: a full HTTP client would take more of the cores than the server does."""
    times, lost, end = [], 0, time.monotonic() + seconds

    async def client(own: list[dict]) -> None:
        nonlocal lost
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in itertools.cycle(own):
            if time.monotonic() > end:
                break
            body, start = json.dumps(request), time.perf_counter()
            writer.write(
                "POST /api/predict HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json"
                f"\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.findall(rb"content-length: (\d+)", head)[0]
            [row] = json.loads(await reader.readexactly(int(length))).get("results", [{}])
            times.append(time.perf_counter() - start)
            answered = f"{row.get('protein')}:{row.get('substitution')}"
            lost += [answered] != request["variants"] or row["status"] != "scored"
        writer.close()

    async with asyncio.timeout(seconds + PATIENCE_SECONDS):
        await asyncio.gather(*(client(requests[number::CLIENTS]) for number in range(CLIENTS)))
    return times, lost


def _change(chance: random.Random) -> str:
    at = chance.randrange(len(BTK))
    return f"{BTK[at]}{at + 1}{chance.choice(AMINO_ACIDS.replace(BTK[at], ''))}"


def _relative(chance: random.Random) -> str:
    rest = (chance.choice(AMINO_ACIDS) if chance.random() < 0.1 else each for each in BTK[1:])
    return "M" + "".join(rest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", help="whose references to use (default: TOLVA_HOME)")
    parser.add_argument("--model", default="standard")
    parser.add_argument("--seconds", type=float, default=10, help="of load")
    given = parser.parse_args()
    print(f"Model {given.model}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name, result in measure(Home.locate(given.home), given.model, given.seconds).items():
        print(f"{name:52}{result}")


if __name__ == "__main__":
    main()
