"""Files that are bgzipped and indexed by position."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import pysam

from tolva.files import replacing

_WRITE_MODE: Any = "wb3"  # twice as fast as the default level, for a sixth more bytes

logger = logging.getLogger(__name__)


@contextmanager
def indexed_bgzf(path: Path, **layout: Any) -> Iterator[BinaryIO]:
    """`layout` is for `pysam.tabix_index`. The index is TBI, or CSI where positions pass 2**29."""
    pysam.set_verbosity(0)
    indexes = [Path(f"{path}.tbi"), Path(f"{path}.csi")]
    # The index takes its name last, so that it never stands beside another file's data.
    with ExitStack() as scratches, replacing(path) as scratch:
        scratch.touch()  # an error from here names its cause, and one from htslib would not
        with pysam.BGZFile(str(scratch), _WRITE_MODE, None) as stream:
            yield cast(BinaryIO, stream)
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
    try:
        with ExitStack() as attempt:
            scratch = attempt.enter_context(replacing(index))
            pysam.tabix_index(str(data), index=str(scratch), csi=index.suffix == ".csi", **layout)
            scratches.push(attempt.pop_all())
    except OSError:
        return False
    return True
