"""Finds a recipe and changes its learner's settings, as `--recipe` and `--set` ask."""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from tolva.errors import UsageError
from tolva.prediction.arguments import listed
from tolva.training.recipe import Recipe
from tolva.training.recipes import RECIPES

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def parse_settings(texts: Sequence[str]) -> dict[str, Any]:
    """`name=value`, with the value in TOML. A bare word is text."""
    settings = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise UsageError(f"--set is NAME=VALUE, not {text!r}.")
        try:
            settings[name] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[name] = value
    return settings


def recipe_with(name: str, settings: Mapping[str, Any]) -> Recipe:
    if name not in RECIPES:
        raise UsageError(f"There is no recipe {name!r}. Choose {', '.join(RECIPES)}.")
    learner = RECIPES[name].learner
    known = dict(settings_of(learner))
    for setting, value in settings.items():
        if setting not in known:
            raise UsageError(f"{name} has no setting {setting!r}; it has {', '.join(known)}.")
        learner = _replaced(learner, setting.split("."), _like(known[setting], value, setting))
    return replace(RECIPES[name], learner=learner)


def settings_of(holder: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in nested dataclasses and dictionaries, under its dotted name."""
    for name, value in _members(holder).items():
        if is_dataclass(value) or isinstance(value, dict):
            yield from settings_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _members(holder: Any) -> dict[str, Any]:
    if isinstance(holder, dict):
        return holder
    return {field.name: getattr(holder, field.name) for field in fields(holder)}


def _replaced(holder: Any, path: list[str], value: Any) -> Any:
    name, *rest = path
    change = {name: _replaced(_members(holder)[name], rest, value) if rest else value}
    return holder | change if isinstance(holder, dict) else replace(holder, **change)


def _like(default: Any, value: Any, name: str) -> Any:
    """`value` in the type of `default`."""
    if isinstance(default, tuple):
        return tuple(value.split(",") if isinstance(value, str) else listed(value))
    if type(default) is float and type(value) is int:
        value = float(value)
    if type(default) in _KINDS and type(value) is not type(default):
        raise UsageError(f"`{name}` is {_KINDS[type(default)]}, not {value!r}.")
    least = min(default, 1) if type(default) is int else 0
    if isinstance(value, int | float) and not least <= value < math.inf:
        raise UsageError(f"`{name}` must be {least} or more, not {value!r}.")
    return value
