"""The tree of variants. Moving through it opens each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from descant_sessions.studio.variants import Variant
from descant_tui import narration
from descant_tui.screens.compose.drawing import hints
from descant_tui.widgets.rows import Rows

ORDERS = {None: "bits a note", "paper": "points lost", "ratings": "likely rating"}
ROOM_FOR_MAKERS = 42


class VariantsPane(Rows):
    HELP = """
    **The variants.** Everything made from the melody that you opened, each under the one that it
    came from. Moving to a variant opens it, and the music plays on from the same place. Work on
    the melody that you leave is kept as a variant too. `★` is a star, `5/7` your rating, and the
    figure is bits a note: the lower, the more typical of the style.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "tick", "Tick", tooltip="Tick a variant for a blind round"),
        Binding("R", "screen.rank", "Rank", tooltip="Rank by points lost, or by your ratings"),
        Binding("delete,backspace", "screen.delete_variant", "Delete a variant", show=False),
    ]

    @dataclass
    class Walked(Message):
        name: str

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.variants: Sequence[Variant] = ()
        self.ticked: set[int] = set()
        self.order: str | None = None
        self._cells: list[tuple[str, ...]] = []
        self.border_subtitle = hints("v make", "a A/B", "* star")

    @property
    def variant(self) -> Variant | None:
        return self.variants[self.cursor] if self.variants else None

    def fill(self, variants: Sequence[Variant], cells: list[tuple[str, ...]]) -> None:
        self.variants, self._cells = variants, cells
        count = f"{len(variants) - 1:,} variant{'s' * (len(variants) != 2)}"
        title = f"{count} · {ORDERS[self.order]}" if len(variants) > 1 else "No variants yet"
        self.border_title = Content(title)
        self._lay_out()

    def point_at(self, variant: int | None) -> None:
        places = (at for at, each in enumerate(self.variants) if each.id == variant)
        self.move_to(next(places, self.cursor))

    def action_move(self, step: int) -> None:
        before = self.cursor
        super().action_move(step)
        if self.variant and self.cursor != before:
            self.post_message(self.Walked(self.variant.name))

    def on_click(self) -> None:  # type: ignore[override]
        self.call_next(lambda: self.variant and self.post_message(self.Walked(self.variant.name)))

    def on_resize(self) -> None:
        self._lay_out()

    def action_tick(self) -> None:
        if self.variant:
            self.ticked ^= {self.variant.id}
            self._lay_out()

    def _lay_out(self) -> None:
        columns, cursor = 4 if self.size.width >= ROOM_FOR_MAKERS else 3, self.cursor
        self.show(
            [
                (name, "✓" * (variant.id in self.ticked) + marks, *rest)[:columns]
                for variant, (name, marks, *rest) in zip(self.variants, self._cells, strict=True)
            ]
        )
        self.move_to(cursor)


def listing(variants: Sequence[Variant]) -> tuple[Sequence[Variant], list[tuple[str, ...]]]:
    """What `fill` takes. With thousands of variants, this belongs in a thread."""
    return variants, [narration.cells(variant) for variant in variants]
