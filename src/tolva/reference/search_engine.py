"""Installs its makers' static build of MMseqs2 into the home, which needs no root."""

import logging
import platform
import shutil
import subprocess
import tarfile
from pathlib import Path

from tolva.errors import SetupError
from tolva.files import replacing
from tolva.home import Home
from tolva.progress import Progress
from tolva.reference import catalog
from tolva.reference.addresses import ADDRESSES
from tolva.reference.download import Downloader

logger = logging.getLogger(__name__)


def archive_name() -> str:
    system, machine = platform.system(), platform.machine().lower()
    if system == "Darwin":
        return "mmseqs-osx-universal.tar.gz"
    if system == "Linux" and machine in ("aarch64", "arm64"):
        return "mmseqs-linux-arm64.tar.gz"
    if system == "Linux" and machine == "x86_64":
        modern = "avx2" in Path("/proc/cpuinfo").read_text()
        return f"mmseqs-linux-{'avx2' if modern else 'sse41'}.tar.gz"
    raise SetupError(f"There is no static MMseqs2 for {system} on {machine}. Use conda, or WSL.")


def install_mmseqs(home: Home, downloader: Downloader, progress: Progress) -> None:
    remote = downloader.described(ADDRESSES["mmseqs"] + archive_name())
    logger.info("mmseqs: %s to download.", catalog.readable_size(remote.size or 0))
    folder, program = catalog.downloads_of(home, "mmseqs"), home.programs / "bin" / "mmseqs"
    program.parent.mkdir(parents=True, exist_ok=True)
    with catalog.writing(home, "mmseqs"):
        path = downloader.fetch(remote, folder, progress)
        try:
            with tarfile.open(path) as archive, replacing(program) as scratch:
                content = archive.extractfile("mmseqs/bin/mmseqs")
                scratch.write_bytes(content.read() if content else b"")
                scratch.chmod(0o755)
                subprocess.run([scratch, "version"], capture_output=True, check=True)
        except (tarfile.TarError, EOFError, KeyError, subprocess.CalledProcessError) as error:
            raise SetupError(
                f"{remote.name} holds no MMseqs2 that runs here ({error}). Get it with conda, apt "
                "or Homebrew."
            ) from error
        finally:
            shutil.rmtree(folder)
    logger.info("Installed %s.", program)
