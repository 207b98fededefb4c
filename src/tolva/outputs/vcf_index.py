"""Files that are bgzipped and indexed by position."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import pysam

from tolva.files import replacing

_WRITE_MODE: Any = "wb3"  # twice as fast as the default level, for a sixth more bytes
_BGZF_BLOCK = 1 << 16

logger = logging.getLogger(__name__)


class _NotIndexableError(Exception):
    pass


@contextmanager
def indexed_bgzf(path: Path, **layout: Any) -> Iterator[BinaryIO]:
    """`layout` is for `pysam.tabix_index`. The index is TBI, or CSI where positions pass 2**29."""
    pysam.set_verbosity(0)
    indexes = [Path(f"{path}.tbi"), Path(f"{path}.csi")]
    # The index takes its name last, so that it never stands beside another file's data.
    with ExitStack() as scratches, replacing(path) as scratch:
        scratch.touch()  # an error from here names its cause, and one from htslib would not
        try:
            with pysam.BGZFile(str(scratch), _WRITE_MODE, None) as stream:
                yield cast(BinaryIO, stream)
        except OSError:
            _raise_if_full(scratch)
            raise
        made = any(_index(scratch, index, layout, scratches) for index in indexes)
        for index in indexes:  # an earlier file's
            index.unlink(missing_ok=True)
    if not made:
        logger.warning(
            "%s has no index, since its records are not sorted or not all readable; "
            "`bcftools sort` sorts them.",
            path,
        )


def _index(data: Path, index: Path, layout: dict[str, Any], scratches: ExitStack) -> bool:
    with suppress(_NotIndexableError), ExitStack() as attempt:
        scratch = attempt.enter_context(replacing(index))
        try:
            pysam.tabix_index(str(data), index=str(scratch), csi=index.suffix == ".csi", **layout)
        except OSError as error:
            _raise_if_full(scratch)
            raise _NotIndexableError from error
        scratches.push(attempt.pop_all())
        return True
    return False


def _raise_if_full(scratch: Path) -> None:
    """htslib does not say why it failed; a write of our own to the spoilt file does."""
    with scratch.open("ab") as stream:
        stream.write(bytes(_BGZF_BLOCK))
