"""What a composer asks of the sampler."""

import re
import secrets
from dataclasses import dataclass, replace
from typing import Any, Self

from descant_engine.errors import DescantError, unknown
from descant_engine.music import parse_pitch

SAMPLERS = ("metropolis", "block", "gibbs", "walk")
STEERINGS = ("paper", "ratings")
"""What ranks and steers: Table 4's weights, or a regression on the session's own ratings."""
MAX_ITERATIONS = 1_000_000


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the model's system: see `for_system`."""

    sampler: str | None = None
    iterations: int | None = None
    locks: tuple[int, ...] = ()
    """Notes that keep their pitch, counted from 0."""
    compass: tuple[int, int] | None = None
    """The lowest and highest pitch allowed."""
    in_key: bool = False
    temperature: float = 1.0
    closeness: float = 0.0
    """How strongly each note is pulled towards the base's. 1 is noticeable and 3 is very close."""
    form: str | None = None
    """`free`; `base`, which keeps the base's repeats; or a letter for each phrase, as in `AABA`."""
    max_copy: int | None = None
    """The longest passage that may be quoted from the corpus, in notes; 0 for any."""
    steer: str | None = None
    only: tuple[int, ...] = ()
    """If any, the notes that may change. Unlike locks, the rest may be out of key or range."""

    def __post_init__(self) -> None:
        if self.sampler not in (None, *SAMPLERS):
            raise unknown("sampler", str(self.sampler), SAMPLERS)
        if self.steer not in (None, *STEERINGS):
            raise unknown("steering", str(self.steer), STEERINGS)
        if not 0 <= (self.iterations or 0) <= MAX_ITERATIONS:
            raise DescantError(f"Iterations must be from 0 to {MAX_ITERATIONS:,}.")
        if not 0.05 <= self.temperature <= 20:
            raise DescantError("The temperature must be from 0.05 to 20.")
        if not 0 <= self.closeness <= 20:
            raise DescantError("Closeness must be from 0 to 20.")
        if self.max_copy and not 4 <= self.max_copy <= 100:
            raise DescantError("The longest quotation must be from 4 to 100 notes, or 0 for any.")
        if self.compass and not 0 <= self.compass[0] <= self.compass[1] <= 127:
            raise DescantError("The range must run from a lower pitch to a higher, as in C4-G5.")

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        compass = stored["compass"] and tuple(stored["compass"])
        locks, only = tuple(stored["locks"]), tuple(stored["only"])
        return replace(cls(**stored), locks=locks, only=only, compass=compass)

    def for_system(self, learned: bool) -> Self:
        """Fill the gaps: with the paper's procedure, or with System E's."""
        sampler, form, max_copy = ("block", "base", 12) if learned else ("metropolis", "free", 0)
        return replace(
            self,
            sampler=self.sampler or sampler,
            form=self.form or form,
            max_copy=max_copy if self.max_copy is None else self.max_copy,
        )


def fresh_seed(given: int | None = None) -> int:
    """A new seed is short enough to read out and type again."""
    return secrets.randbelow(1_000_000) if given is None else given


def parse_compass(text: str) -> tuple[int, int]:
    """Read `C4-G5` or `60-79`."""
    ends = re.split(r"(?<=\d)\s*(?:[-–:,]|\.\.|to|\s)\s*", text.strip())
    if len(ends) != 2:
        raise DescantError(f"'{text}' is not a range. Write it like C4-G5.")
    return parse_pitch(ends[0]), parse_pitch(ends[1])
