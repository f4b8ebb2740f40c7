"""The questions that the Compose screen asks."""

from descant_engine.compose.settings import SAMPLERS, STEERINGS
from descant_engine.errors import DescantError
from descant_engine.music import Key, Melody, Meter
from descant_sessions.studio import Studio
from descant_sessions.studio.setting_text import written
from descant_tui.dialogs import Answers, Field, Form

SETTINGS = {
    "range": ("Range", "Your singer's lowest and highest notes, as in C4-G5. Empty for any."),
    "in-key": ("In key", "Use only the notes of the key. Space changes it."),
    "closeness": ("Stay close", "To this melody: 1 is a little, and 3 is very. Empty for not."),
    "temperature": ("Temperature", "Below 1 is tamer, and above 1 wilder. Empty for 1."),
    "form": ("Form", "A letter a phrase, as in AABA; base, to keep this one's repeats; or free."),
    "max-copy": ("Longest copy", "The most notes in a row to take from the corpus; 0 for any."),
    "steer": ("Steer by", "Lean towards what the paper's judges liked, or what you rate highly."),
    "sampler": (
        "Sampler",
        "Metropolis tries one note, and block a passage; Gibbs weighs every pitch;"
        " walk goes left to right, untested.",
    ),
    "iterations": ("Iterations", "Empty for as many as the sampler needs."),
    "seed": ("Seed", "The same seed gives the same melodies. Empty for a new one each time."),
}
CHOICES = {"steer": ("none", *STEERINGS), "sampler": ("default", *SAMPLERS)}


def settings_form(title: str, studio: Studio, count: int | None = None) -> Form[int]:
    """Changes the settings. Given a count of variants, it asks for that too, as its answer."""
    now = written(studio.sketch)
    fields = [
        Field(
            name,
            label,
            bool(now[name]) if name == "in-key" else now[name],
            CHOICES.get(name, ()),
            hint,
        )
        for name, (label, hint) in SETTINGS.items()
    ]
    if count:
        hint = "The rhythm and the locked notes stay as they are. Enter starts."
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
        Field("key", "Key", str(like.key), hint="Such as G major or F# minor."),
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
