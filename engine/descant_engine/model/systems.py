"""A system is a model's recipe: its viewpoints and settings. The defaults are the paper's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from descant_engine.errors import DescantError, unknown
from descant_engine.model.viewpoints import Link, link_name, parse_links

MEMORIES = ("ltm", "ltm+", "stm", "both", "both+")
RHYTHMS = ("known", "unknown")
ESCAPES = ("A", "B", "C", "D", "X")
MAX_BIAS = 20


@dataclass(frozen=True)
class System:
    name: str
    viewpoints: str
    memory: str = "both+"
    rhythm: str = "unknown"
    order_bound: int | None = None
    ltm_escape: str = "C"
    stm_escape: str = "X"
    viewpoint_bias: float = 2
    memory_bias: float = 7
    learned: bool = False
    """Whether it is System E's networks, which of all these settings take only `rhythm`."""

    def __post_init__(self) -> None:
        for kind, value, choices in (
            ("memory", self.memory, MEMORIES),
            ("rhythm", self.rhythm, RHYTHMS),
            ("escape", self.ltm_escape, ESCAPES),
            ("escape", self.stm_escape, ESCAPES),
        ):
            if value not in choices:
                raise unknown(kind, value, choices)
        if self.order_bound is not None and not 0 <= self.order_bound <= 1000:
            raise DescantError("The order bound must be from 0 to 1000.")
        if not (0 <= self.viewpoint_bias <= MAX_BIAS and 0 <= self.memory_bias <= MAX_BIAS):
            raise DescantError(f"A bias must be from 0 to {MAX_BIAS}.")

    @classmethod
    def of(
        cls, name: str | None = None, viewpoints: str | None = None, **settings: Any
    ) -> "System":
        """A named system or a list of viewpoints. Settings that are None keep their defaults."""
        if name and viewpoints is not None:
            raise DescantError("Give a system or a list of viewpoints, not both.")
        if viewpoints is not None:
            system = cls("custom", " ".join(map(link_name, parse_links(viewpoints))))
        elif (name or DEFAULT).upper() in SYSTEMS:
            system = SYSTEMS[(name or DEFAULT).upper()]
        else:
            raise unknown("system", str(name), SYSTEMS)
        return system.having(**settings)

    def having(self, **settings: Any) -> Self:
        changes = {
            key: value for key, value in settings.items() if value not in (None, getattr(self, key))
        }
        if self.learned and (others := sorted(changes.keys() - {"rhythm"})):
            raise DescantError(
                f"--{others[0].replace('_', '-')} is a setting of PPM, which System E does not use."
                " Add --system D, or a list of --viewpoints."
            )
        return replace(self, **changes)

    @property
    def shipped(self) -> bool:
        """Whether its weights come with Descant, with no corpus."""
        return self.learned and self.name in SHIPPED

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return parse_links(self.viewpoints)


SYSTEMS = {
    "A": System("A", "Pitch"),
    "B": System("B", "Int1stInPiece ScaleDegree*DurRatio Thread1stInPhrase"),
    "C": System(
        "C",
        "Interval*Duration ScaleDegree*Int1stInPiece Pitch*Duration ScaleDegree*1stInBar"
        " ThreadTactus ScaleDegree*Duration Interval*DurRatio Int1stInPiece Thread1stInPhrase",
    ),
    "D": System(
        "D",
        "Interval*Duration ScaleDegree*Mode ScaleDegree*Int1stInPiece Pitch*Duration"
        " Thread1stInPhrase ScaleDegree*LastInPhrase Interval*DurRatio Interval*InScale"
        " ScaleDegree*Duration Int1stInPhrase",
    ),
    "E": System("E", "", memory="both", rhythm="known", learned=True),
}
DEFAULT = "E"
"""The system that is trained, if none is named."""
TEMPOS = {
    "chorale": 72,
    "hymn": 96,
    "song": 108,
    "air": 76,
    "jig": 165,
    "reel": 200,
    "hornpipe": 150,
    "waltz": 132,
}
"""The built-in styles, each with its usual quarter notes a minute."""
LISTENER = "listener"
SHIPPED = {name: replace(SYSTEMS["E"], name=name) for name in TEMPOS}
SHIPPED[LISTENER] = replace(SYSTEMS["E"], name=LISTENER, rhythm="unknown")
BUILT_IN = SHIPPED | SYSTEMS
"""The models that need no training by the user."""
