"""The tree of variants. Moving through it opens each one."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from descant_engine.errors import DescantError
from descant_sessions.studio.variants import Variant
from descant_tui import narration
from descant_tui.dialogs import Choose, Confirm
from descant_tui.latest_task import LatestTask
from descant_tui.screens.compose.drawing import hints
from descant_tui.screens.compose.state import ComposeState
from descant_tui.widgets.rows import Rows

ORDERS = {None: "variants · bits", "paper": "by points lost", "ratings": "by your taste"}
ROOM_FOR_MAKERS = 40

Listing = tuple[Sequence[Variant], list[tuple[str, ...]]]
"""The variants and their cells. With thousands, making those belongs in a thread too."""


class VariantsPane(Rows):
    HELP = """
    **The variants.** Everything made from the melody that you opened, each under the one that it
    came from. Moving to a variant opens it, and the music plays on from the same place. Work on
    the melody that you leave is kept as a variant too. `★` is a star, `5/7` your rating, and the
    figure is bits a note: the lower, the more typical of the style.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "tick", "Tick", tooltip="Tick a variant for a blind round"),
        Binding("R", "rank", "Rank", tooltip="Rank by points lost, or by your ratings"),
        Binding("delete,backspace", "delete", "Delete a variant", show=False),
    ]

    def __init__(self, state: ComposeState) -> None:
        super().__init__(classes="pane")
        self._state, self._studio = state, state.studio
        self._variants: Sequence[Variant] = ()
        self._cells: list[tuple[str, ...]] = []
        self._ticked: set[int] = set()
        self._order: str | None = None
        self._listings = LatestTask(state.app)
        self._listed: tuple[int, int | None] | None = None
        self.border_subtitle = hints("v make", "a A/B", "* star")
        state.observe(self._sync)

    def keep(self) -> None:
        self._state.perform("Keeping", self._studio.variants.keep)

    def star(self) -> None:
        self._state.perform("Starring", self._studio.variants.star)

    def blind_round(self) -> None:
        from descant_tui.screens.rate import start_rating

        app, sketch = self._state.app, self._state.sketch
        groups = {
            "ticked": [each.name for each in self._variants if each.id in self._ticked],
            "starred": [each.name for each in self._variants if each.starred],
            "all": [each.name for each in self._variants],
        }
        offered = {name: f"{len(group)} melodies" for name, group in groups.items() if group[1:]}
        if not offered:
            raise DescantError("A blind round needs two melodies. Press v to make variants.")

        def start(group: str) -> None:
            corpus = self._studio.advice.corpus
            app.run_task(
                "Shuffling",
                lambda: app.session.studies.blind_round(groups[group], corpus(sketch)),
                partial(start_rating, app),
            )

        app.ask(Choose("A blind round: x ticks variants in their list", offered), start)

    def action_move(self, step: int) -> None:
        before = self.cursor
        super().action_move(step)
        if self.cursor != before:
            self._open()

    def on_click(self) -> None:  # type: ignore[override]
        self.call_next(self._open)

    def on_resize(self) -> None:
        self._lay_out()

    def action_tick(self) -> None:
        if self._variants:
            self._ticked ^= {self._variants[self.cursor].id}
            self._lay_out()

    def action_rank(self) -> None:
        """Go round from the tree, through each ranking that can be had."""
        order, sketch = self._order, self._state.sketch

        def following() -> str | None:
            rated = order == "paper" and self._studio.advice.appraise(sketch).predictor
            return "ratings" if rated else None if order else "paper"

        def arrange(order: str | None) -> None:
            self._order = order
            self._list()

        self._state.app.run_task("Ranking", following, arrange)

    def action_delete(self) -> None:
        if self._variants:
            state, name = self._state, self._variants[self.cursor].name
            delete = partial(self._studio.variants.delete, name)
            state.app.ask(Confirm(f"Delete {name}?"), lambda _: state.perform("Deleting", delete))

    def _open(self) -> None:
        if not self._variants:
            return
        state, work = self._state, partial(self._studio.open, self._variants[self.cursor].name)
        with state.app.plain_errors():
            if self._studio.sketch.kept and not self._studio.sampler.running:
                work()
                state.reload()
            else:
                # Keeping the melody that is left may mean loading its chain.
                state.perform("Opening", work)

    def _sync(self) -> None:
        before = self._listed
        self._listed = now = self._state.variants_revision, self._state.sketch.variant
        if now != before and not (before and now[0] == before[0] and self._point()):
            self._list()

    def _list(self) -> None:
        variants, sketch, order = self._studio.variants, self._state.sketch, self._order

        def listing() -> Listing:
            found = variants.ranked(sketch, order) if order else variants.tree(sketch)
            return found, [narration.cells(variant) for variant in found]

        self._listings.request("Listing the variants", listing, self._fill)

    def _fill(self, listing: Listing) -> None:
        self._variants, self._cells = listing
        count = len(self._variants) - 1
        title = f"{count:,} {ORDERS[self._order]}".replace("variants", "variant", count == 1)
        self.border_title = Content(title if count > 0 else "No variants yet")
        self._lay_out()
        self._point()

    def _point(self) -> bool:
        """Move to the current variant. Returns whether it is in the list."""
        ids, current = [variant.id for variant in self._variants], self._state.sketch.variant
        self.move_to(ids.index(current) if current in ids else self.cursor)
        return current in ids

    def _lay_out(self) -> None:
        columns, cursor = 4 if self.size.width >= ROOM_FOR_MAKERS else 3, self.cursor
        self.show(
            [
                (name, "✓" * (variant.id in self._ticked) + marks, *rest)[:columns]
                for variant, (name, marks, *rest) in zip(self._variants, self._cells, strict=True)
            ]
        )
        self.move_to(cursor)
