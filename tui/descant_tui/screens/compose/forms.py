"""The questions that the Compose screen asks."""

from descant_engine.compose.settings import SEED, SETTINGS
from descant_engine.errors import DescantError
from descant_engine.music import Key, Melody, Meter
from descant_sessions.studio import Studio
from descant_sessions.studio.setting_text import written
from descant_tui.dialogs import Answers, Field, Form

KEY_HINT = "Such as G major, F# minor or E dorian."


def settings_form(title: str, studio: Studio, count: int | None = None) -> Form[int]:
    """Changes the settings. Given a count of variants, it asks for that too, as its answer."""
    now = written(studio.sketch)
    fields = [
        Field(
            setting.name,
            setting.name.replace("-", " ").capitalize(),
            bool(now[setting.name]) if setting.is_switch else now[setting.name],
            setting.choices and ("default", *setting.choices),
            setting.help,
        )
        for setting in (*SETTINGS.values(), SEED)
    ]
    if count:
        hint = "The locked notes stay as they are. Enter starts."
        fields.insert(0, Field("count", "How many", str(count), hint=hint))

    def apply(answers: Answers) -> int:
        wanted = _whole(answers.pop("count", "1"), "variants")
        studio.set({name: str(answer) for name, answer in answers.items()})
        return wanted

    return Form(title, fields, apply)


def continuation_form(melody: Melody) -> Form[int]:
    bars = Field("bars", "Bars to add", "4", hint="The model makes up their rhythm and pitches.")
    return Form(f"Continue {melody.name}", [bars], lambda got: _whole(got["bars"], "bars"))


def invention_form(like: Melody) -> Form[tuple[Key, Meter, int]]:
    fields = [
        Field("key", "Key", str(like.key), hint=KEY_HINT),
        Field("meter", "Metre", str(like.meter), hint="Such as 3/4."),
        Field("bars", "Bars", "8", hint="The model makes up the rhythm, phrases and pitches."),
    ]

    def read(got: Answers) -> tuple[Key, Meter, int]:
        return Key.parse(got["key"]), Meter.parse(got["meter"]), _whole(got["bars"], "bars")

    return Form("A new melody", fields, read)


def _whole(text: str, things: str) -> int:
    if not (text.isdecimal() and len(text) < 9 and int(text)):
        raise DescantError(f"'{text}' is not a number of {things}.")
    return int(text)
