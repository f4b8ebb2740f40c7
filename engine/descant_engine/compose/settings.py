"""What a composer asks of the sampler.

A field of `Settings` that carries a `Setting` is also a shell option, a name for `set` and a line
of the app's form. The shell's help reads this module, so it must not import numpy.
"""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from descant_engine.errors import DescantError, unknown

if TYPE_CHECKING:
    from descant_engine.music import Key

SAMPLERS = ("metropolis", "block", "gibbs", "walk")
STEERINGS = ("paper", "ratings")
"""What ranks and steers: Table 4's weights, or a regression on the session's own ratings."""
MAX_ITERATIONS = 1_000_000


def parse_compass(text: str) -> tuple[int, int]:
    """Read `C4-G5` or `60-79`."""
    from descant_engine.music import parse_pitch

    ends = re.split(r"(?<=\d)\s*(?:[-–:,]|\.\.|to|\s)\s*", text.strip())
    if len(ends) != 2:
        raise DescantError(f"'{text}' is not a range. Write it like C4-G5.")
    return parse_pitch(ends[0]), parse_pitch(ends[1])


def _parse_switch(text: str) -> bool:
    if text.lower() not in ("on", "yes", "true"):
        raise DescantError(f"'{text}' is neither on nor off.")
    return True


class Setting(NamedTuple):
    """How a user types and reads one value."""

    name: str
    help: str
    parse: Callable[[str], Any] = str
    choices: tuple[str, ...] = ()
    valid: Callable[[Any], bool] = lambda _: True
    rule: str = ""
    """What to say of a value that is not valid."""
    write: Callable[[Any, "Key"], str] = lambda value, _: str(value).removesuffix(".0")
    metavar: str | None = None
    needs_base: bool = False
    """Whether it means nothing without a melody to start from."""

    @property
    def is_switch(self) -> bool:
        return self.parse is _parse_switch

    def check(self, value: object) -> None:
        if self.choices and value not in self.choices:
            raise unknown(self.name, str(value), self.choices)
        if not self.valid(value):
            raise DescantError(self.rule)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves the choice to the model's system: see `for_system`."""

    locks: tuple[int, ...] = ()
    """Notes that keep their pitch, counted from 0."""
    only: tuple[int, ...] = ()
    """If any, the notes that may change. Unlike locks, the rest may be out of key or range."""
    locked_chords: tuple[float, ...] = ()
    """The onsets of the chords that harmonising keeps."""
    vary: Annotated[
        str,
        Setting(
            "vary",
            "What to redraw in the notes that are free.",
            str.lower,
            ("pitch", "rhythm", "both"),
            needs_base=True,
        ),
    ] = "pitch"
    compass: Annotated[
        tuple[int, int] | None,
        Setting(
            "range",
            "The lowest and highest notes allowed, as in C4-G5.",
            parse_compass,
            valid=lambda ends: 0 <= ends[0] <= ends[1] <= 127,
            rule="The range must run from a lower pitch to a higher, as in C4-G5.",
            write=lambda ends, key: "-".join(str(key.spell(pitch)) for pitch in ends),
            metavar="LOW-HIGH",
        ),
    ] = None
    in_key: Annotated[
        bool, Setting("in-key", "Use only the key's notes.", _parse_switch, write=lambda *_: "on")
    ] = False
    closeness: Annotated[
        float,
        Setting(
            "closeness",
            "Stay close to the base melody: 1 is a little, and 3 is very.",
            float,
            valid=lambda pull: 0 <= pull <= 20,
            rule="Closeness must be from 0 to 20.",
            needs_base=True,
        ),
    ] = 0.0
    temperature: Annotated[
        float,
        Setting(
            "temperature",
            "Below 1 is tamer, and above 1 wilder.",
            float,
            valid=lambda heat: 0.05 <= heat <= 20,
            rule="The temperature must be from 0.05 to 20.",
        ),
    ] = 1.0
    form: Annotated[
        str | None,
        Setting("form", "A letter a section, as in AA'BA; base, to keep its repeats; or free."),
    ] = None
    max_copy: Annotated[
        int | None,
        Setting(
            "max-copy",
            "The most notes in a row to quote from the corpus; 0 for any.",
            int,
            valid=lambda notes: not notes or 4 <= notes <= 100,
            rule="The longest quotation must be from 4 to 100 notes, or 0 for any.",
        ),
    ] = None
    steer: Annotated[
        str | None,
        Setting(
            "steer",
            "Lean towards what the paper's judges liked, or what you rate highly.",
            str.lower,
            STEERINGS,
        ),
    ] = None
    sampler: Annotated[
        str | None,
        Setting(
            "sampler",
            "Metropolis (A to D's default) tries one note, and block (E's) a passage; Gibbs weighs"
            " every pitch; walk goes left to right, untested.",
            str.lower,
            SAMPLERS,
        ),
    ] = None
    iterations: Annotated[
        int | None,
        Setting(
            "iterations",
            "How long to sample; by default, as long as the sampler needs.",
            int,
            valid=lambda count: 0 <= count <= MAX_ITERATIONS,
            rule=f"Iterations must be from 0 to {MAX_ITERATIONS:,}.",
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.vary != "pitch" and self.sampler in ("gibbs", "walk"):
            raise DescantError(f"The {self.sampler} sampler cannot vary the rhythm. Use block.")
        for field, setting in SETTINGS.items():
            if (value := getattr(self, field)) is not None:
                setting.check(value)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """A setting that was not stored takes its default."""
        tuples: dict[str, Any] = {n: tuple(v) for n, v in stored.items() if isinstance(v, list)}
        return cls(**stored | tuples)

    def for_system(self, learned: bool) -> Self:
        """Fill the gaps: with the paper's procedure, or with System E's."""
        sampler, form, max_copy = ("block", "base", 12) if learned else ("metropolis", "free", 0)
        return replace(
            self,
            sampler=self.sampler or sampler,
            form=self.form or form,
            max_copy=max_copy if self.max_copy is None else self.max_copy,
        )


SETTINGS: dict[str, Setting] = {
    field.name: setting
    for field in fields(Settings)
    for setting in getattr(field.type, "__metadata__", ())
}
"""By the names of their fields."""
MODEL = Setting("model", "A style such as hymn or jig, a trained model, or A to E on the chorales.")
SEED = Setting(
    "seed",
    "The same seed gives the same result.",
    int,
    valid=lambda seed: 0 <= seed <= 2**62,
    rule="A seed is a whole number from 0 up.",
)
STUDIO_SETTINGS = {"model": MODEL, **SETTINGS, "seed": SEED}
"""All that `set` takes. The model and the seed are kept beside a `Settings`, not in it."""


def fresh_seed(given: int | None = None) -> int:
    """A new seed is short enough to read out and type again."""
    return secrets.randbelow(1_000_000) if given is None else given
