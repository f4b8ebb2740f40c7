"""Descant's own keys, as the help dialog and the reference list them."""

from textual.binding import Binding
from textual.keys import format_key


def keys_of(kind: type) -> list[tuple[str, str]]:
    """The keys that a screen or widget declares itself, each with what it does."""
    meanings: dict[str, list[str]] = {}
    for binding in Binding.make_bindings(vars(kind).get("BINDINGS", ())):
        if meaning := binding.tooltip or binding.description:
            meanings.setdefault(meaning, []).append(key_name(binding))
    return [(" ".join(dict.fromkeys(keys)), meaning) for meaning, keys in meanings.items()]


def key_name(binding: Binding) -> str:
    return binding.key_display or "+".join(
        key if key == "enter" else format_key(key) for key in binding.key.split("+")
    )
