"""Whatever is kept on disk carries a format version, and one from a later release is refused."""

from tolva.errors import SetupError


def check_format(thing: str, found: int | str, readable: int, otherwise: str = "") -> None:
    """`thing` opens the sentence; `otherwise` is what a user can do instead of upgrading."""
    if str(found) not in map(str, range(1, readable + 1)):
        advice = f"Upgrade tolva, or {otherwise}" if otherwise else "Upgrade tolva"
        raise SetupError(
            f"{thing} has format {found!r:.20}, and this tolva reads format {readable}. {advice}."
        )
