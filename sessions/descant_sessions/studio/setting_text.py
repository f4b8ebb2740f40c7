"""The settings as a user types and reads them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from descant_engine.compose.plan import make_plan
from descant_engine.compose.settings import SETTINGS, STUDIO_SETTINGS, Settings
from descant_engine.errors import DescantError, unknown
from descant_sessions.studio.sketch import Sketch

UNSET = ("", "default", "none", "off", "no", "false")
FIELDS = {setting.name: field for field, setting in STUDIO_SETTINGS.items()}


def granted(sketch: Sketch, typed: Mapping[str, str]) -> Sketch:
    """The sketch with these settings. Constraints that cannot hold together are refused."""
    values = dict(_read(name, text.strip()) for name, text in typed.items())
    own = {field: values.pop(field) for field in values.keys() - SETTINGS.keys()}
    settings = replace(sketch.settings, **values)
    if values.keys() & {"compass", "in_key", "form"}:
        make_plan(sketch.melody, np.arange(128), replace(settings, form=settings.form or "free"))
    return replace(sketch, settings=settings, chain=None, **own)


def written(sketch: Sketch) -> dict[str, str]:
    """Each setting as `granted` would read it. Those left at their defaults are empty."""
    values = {**vars(sketch.settings), "model": sketch.model, "seed": sketch.seed}
    return {
        setting.name: ""
        if values[field] == getattr(Settings, field, None)
        else setting.write(values[field], sketch.melody.key)
        for field, setting in STUDIO_SETTINGS.items()
    }


def _read(name: str, text: str) -> tuple[str, Any]:
    field = FIELDS.get(name.lower().lstrip("-").replace("_", "-"))
    if field is None:
        raise unknown("setting", name, FIELDS)
    if text.lower() in UNSET:
        return field, getattr(Settings, field, None)
    setting = STUDIO_SETTINGS[field]
    try:
        value = setting.parse(text)
    except ValueError:
        kind = "a number" if setting.parse is float else "a whole number"
        raise DescantError(f"{name.capitalize()} must be {kind}, not '{text}'.") from None
    setting.check(value)
    return field, value
