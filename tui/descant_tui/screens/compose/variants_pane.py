"""The tree of variants. Moving through it opens each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from descant_sessions.studio.variants import Variant
from descant_tui import narration
from descant_tui.screens.compose.drawing import hints
from descant_tui.widgets.rows import Rows

ORDERS = {None: "variants · bits", "paper": "by points lost", "ratings": "by your taste"}
ROOM_FOR_MAKERS = 40


class Listing(NamedTuple):
    variants: Sequence[Variant]
    cells: list[tuple[str, ...]]

    @classmethod
    def of(cls, variants: Sequence[Variant]) -> "Listing":
        """With thousands of variants, this belongs in a thread."""
        return cls(variants, [narration.cells(variant) for variant in variants])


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

    def fill(self, listing: Listing) -> None:
        self.variants, self._cells = listing
        count = len(self.variants) - 1
        title = f"{count:,} {ORDERS[self.order]}".replace("variants", "variant", count == 1)
        self.border_title = Content(title if count > 0 else "No variants yet")
        self._lay_out()

    def point_at(self, variant: int | None) -> bool:
        """Returns whether it is in the list."""
        at = next((at for at, each in enumerate(self.variants) if each.id == variant), None)
        self.move_to(self.cursor if at is None else at)
        return at is not None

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
