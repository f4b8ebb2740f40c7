"""The questions that the Compose screen asks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from descant_engine.compose.settings import SEED, SETTINGS
from descant_engine.errors import DescantError
from descant_sessions.studio import Studio
from descant_sessions.studio.setting_text import written
from descant_tui.dialogs import Answers, Field, Form

T = TypeVar("T")

KEY_HINT = "Such as G major, F# minor or E dorian."
SUITED = "the one that suits"
DISTANCES = {"as far as it likes": "", "not too far": "1", "only a little": "3"}
"""Each with its closeness."""
MUSICAL = "model", "vary", "closeness", "count", "range", "in-key", "form"
"""What a composer asks for comes first, and then how the sampler goes about it."""


class TwoPartForm(Form[T]):
    DEFAULT_CSS = "TwoPartForm #second { margin-top: 1; color: $foreground 65%; }"

    def __init__(
        self, title: str, fields: Sequence[Field], read: Callable[[Answers], T], second: int
    ) -> None:
        super().__init__(title, fields, read)
        self._second = second

    def body(self) -> ComposeResult:
        for row, widget in enumerate(super().body()):
            if row == self._second:
                yield Static(Content("The sampler"), id="second")
            yield widget


def settings_form(title: str, studio: Studio, count: int | None = None) -> Form[int]:
    """Changes the settings. Given a count of variants, it asks for that too, as its answer."""
    now = written(studio.sketch)
    fields = {
        setting.name: Field(
            setting.name,
            setting.name.replace("-", " ").capitalize(),
            bool(now[setting.name]) if setting.is_switch else now[setting.name],
            setting.choices and ("default", *setting.choices),
            setting.help,
        )
        for setting in (*SETTINGS.values(), SEED)
    }
    hint = "Left to itself, Descant takes the built-in style that the melody is most like."
    fields["model"] = Field("model", "Style", now["model"], (SUITED, *studio.styles()), hint)
    fields["vary"] = replace(fields["vary"], choices=SETTINGS["vary"].choices)
    if count:
        hint = "The locked notes, and any outside the selection, stay as they are."
        fields["count"] = Field("count", "How many", str(count), hint=hint)
        named = {closeness: name for name, closeness in DISTANCES.items()}
        named.setdefault(now["closeness"], now["closeness"])
        hint = "How far the variants may go from this melody's pitches."
        fields["closeness"] = Field(
            "closeness", "How far", named[now["closeness"]], tuple(named.values()), hint
        )

    def apply(answers: Answers) -> int:
        wanted = whole(answers.pop("count", "1"), "variants")
        answers["closeness"] = DISTANCES.get(answers["closeness"], answers["closeness"])
        answers["model"] = "" if answers["model"] == SUITED else answers["model"]
        studio.set({name: str(answer) for name, answer in answers.items()})
        return wanted

    first = [fields.pop(name) for name in MUSICAL if name in fields]
    return TwoPartForm(title, [*first, *fields.values()], apply, len(first))


def whole(text: str, things: str) -> int:
    if not (text.isdecimal() and len(text) < 9 and int(text)):
        raise DescantError(f"'{text}' is not a number of {things}.")
    return int(text)
