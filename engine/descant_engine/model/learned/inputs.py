"""How the combiner's inputs are declared: each has a name, and a time at which it becomes known."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Known(IntEnum):
    """The latest thing that an input reads. With the rhythm unknown, none reads past BEFORE."""

    BEFORE = 0
    """The earlier notes, and the key and place in the bar that they lead to."""
    WITH_NOTE = 1
    """The note's own length, and whether it ends a phrase."""
    WHOLE_PIECE = 2
    """The rhythm and phrasing ahead, as a composer sees them."""


class Input(NamedTuple):
    name: str
    known: Known
    size: int


class InputList(list[Input]):
    """The inputs that lie side by side in one vector."""

    def add(self, name: str, size: int = 1, known: Known = Known.BEFORE) -> int:
        """Declare an input, and return its first column. Compiled code sees that as a constant."""
        self.append(Input(name, known, size))
        return self.width - size

    def with_viewpoints(self, name: str, size: int, links: Iterable[str]) -> "InputList":
        """These inputs, and then one for each viewpoint in each memory."""
        names = [f"{name} of {link}, {memory}" for link in links for memory in ("LTM", "STM")]
        return InputList([*self, *(Input(each, Known.WITH_NOTE, size) for each in names)])

    @property
    def width(self) -> int:
        return sum(each.size for each in self)
