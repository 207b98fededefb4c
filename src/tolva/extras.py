"""Parts of tolva whose libraries are installed only on request."""

from collections.abc import Iterator
from contextlib import contextmanager

from tolva.errors import SetupError


@contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Turn a failed import inside the block into one line that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise SetupError(
            f"This needs the package {package}, which is not installed. "
            f"Run: pip install 'tolva[{name}]'"
        ) from error
