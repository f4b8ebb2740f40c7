"""The settings as a user types and reads them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from descant_engine.compose.plan import make_plan
from descant_engine.compose.settings import Settings, parse_compass
from descant_engine.errors import DescantError, unknown
from descant_sessions.studio.sketch import Sketch

UNSET = ("", "default", "none", "off", "no", "false")


def _yes(text: str) -> bool:
    if text.lower() not in ("on", "yes", "true"):
        raise DescantError(f"'{text}' is neither on nor off.")
    return True


def _seed(text: str) -> int:
    if not 0 <= int(text) <= 2**62:
        raise DescantError("A seed is a whole number from 0 up.")
    return int(text)


class Wish(NamedTuple):
    field: str
    read: Callable[[str], Any]


WISHES = {
    "model": Wish("model", str),
    "range": Wish("compass", parse_compass),
    "in-key": Wish("in_key", _yes),
    "closeness": Wish("closeness", float),
    "temperature": Wish("temperature", float),
    "form": Wish("form", str),
    "max-copy": Wish("max_copy", int),
    "steer": Wish("steer", str.lower),
    "sampler": Wish("sampler", str.lower),
    "iterations": Wish("iterations", int),
    "seed": Wish("seed", _seed),
}


def granted(sketch: Sketch, typed: Mapping[str, str]) -> Sketch:
    """The sketch with these settings. Constraints that cannot hold together are refused."""
    values = dict(_read(name, text.strip()) for name, text in typed.items())
    own = {name: values.pop(name) for name in ("model", "seed") if name in values}
    sketch = replace(sketch.wishing(**values), **own)
    if values.keys() & {"compass", "in_key", "form"}:
        settings = replace(sketch.settings, form=sketch.settings.form or "free")
        make_plan(sketch.melody, np.arange(128), settings)
    return sketch


def written(sketch: Sketch) -> dict[str, str]:
    """Each setting as `granted` would read it. Those left at their defaults are empty."""
    values = {**vars(sketch.settings), "model": sketch.model, "seed": sketch.seed}
    texts = {}
    for name, wish in WISHES.items():
        value = values[wish.field]
        if value == getattr(Settings, wish.field, None):
            texts[name] = ""
        elif name == "range":
            texts[name] = "-".join(str(sketch.melody.key.spell(pitch)) for pitch in value)
        else:
            texts[name] = "on" if value is True else str(value).removesuffix(".0")
    return texts


def _read(name: str, text: str) -> tuple[str, Any]:
    wish = WISHES.get(name.lower().lstrip("-").replace("_", "-"))
    if wish is None:
        raise unknown("setting", name, WISHES)
    if text.lower() in UNSET:
        return wish.field, getattr(Settings, wish.field, None)
    try:
        return wish.field, wish.read(text)
    except ValueError:
        kind = "a number" if wish.read is float else "a whole number"
        raise DescantError(f"{name.capitalize()} must be {kind}, not '{text}'.") from None
