"""What is shown over a system's notation, and changes while the notes do not."""

from dataclasses import dataclass
from functools import cached_property

from descant_engine.music import Spelling
from descant_tui.widgets.roll_picture import Role


@dataclass(frozen=True)
class Overlay:
    """For the notes of one system, by their indices in the melody."""

    signs: dict[Role, frozenset[int]]
    ghosts: dict[int, Spelling]
    surprise: dict[int, float]
    """As a share of the most that is drawn."""
    lane_label: str
    locked_chords: frozenset[float]
    inferred: bool
    """Whether the chords were."""
    playhead: int | None
    """Its column."""

    @cached_property
    def roles(self) -> dict[int, Role]:
        """The strongest of each note's."""
        return {note: role for role in sorted(self.signs) for note in self.signs[role]}
