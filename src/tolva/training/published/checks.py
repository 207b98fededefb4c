"""Refuses settings that cannot work, before any time is spent on them."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from tolva.errors import UsageError


def check_at_least(learner: object, **least: int) -> None:
    for name, bound in least.items():
        value = getattr(learner, name)
        if not isinstance(value, int) or value < bound:
            raise UsageError(f"`{name}` must be a whole number, {bound} or more, not {value!r}.")


def check_share(name: str, value: float, least: float) -> None:
    if not least <= value < 1:
        raise UsageError(f"`{name}` must be at least {least} and below 1, not {value!r}.")


def check_step(step: float) -> None:
    if not (0 < step < 1 or (step >= 1 and float(step).is_integer())):
        raise UsageError(
            f"`step` must be a whole number of features, or a share below 1, not {step!r}."
        )


def known_features(names: Sequence[str], candidates: Collection[str]) -> list[str]:
    for name in names:
        if name not in candidates:
            close = get_close_matches(str(name), candidates, 1)
            hint = f"Did you mean {close[0]}?" if close else "docs/papers.md lists them."
            raise UsageError(f"This recipe has no feature {name!r}. {hint}")
    return list(dict.fromkeys(names))
