"""The tree of variants. Moving through it opens each one."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.segment import Segment
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.strip import Strip

from descant_engine.errors import DescantError
from descant_sessions.studio.variants import Variant
from descant_tui.dialogs import Choose, Confirm
from descant_tui.latest_task import LatestTask
from descant_tui.screens.compose.drawing import hints
from descant_tui.screens.compose.state import ComposeState
from descant_tui.screens.compose.variant_columns import VariantColumns
from descant_tui.screens.compose.variant_details import VariantDetails
from descant_tui.widgets.rows import Rows

ORDERS = {"paper": "by points lost", "ratings": "by your taste"}
HEADINGS = {None: "bits", "paper": "lost", "ratings": "of 7"}


class VariantsPane(Rows):
    HELP = """
    **The variants.** Everything made from the melody that you opened, each under the one that it
    came from. Moving to a variant opens it, and the music plays on from the same place. Work on
    the melody that you leave is kept as a variant too. Each has its contour, orange where it
    differs from the one that it came from; those bars, or `×` and their number; `★` for a star; and
    your rating out of 7. The bits a note are all by the model in the title: the lower, the more
    typical of the style.
    """
    COMPONENT_CLASSES: ClassVar = {"variants--kept", "variants--new"}
    DEFAULT_CSS = """
    VariantsPane {
        & > .variants--kept { color: $primary; }
        & > .variants--new { color: $accent; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "tick", "Tick", tooltip="Tick a variant for a blind round"),
        Binding("R", "rank", "Rank", tooltip="Rank by points lost, or by your ratings"),
        Binding("delete,backspace", "delete", "Delete a variant", show=False),
    ]

    def __init__(self, state: ComposeState) -> None:
        super().__init__("Variant", classes="pane")
        self._state, self._studio = state, state.studio
        self._variants: Sequence[Variant] = ()
        self._details = VariantDetails(state, self._redraw)
        self._asked: set[int] = set()
        self._columns: VariantColumns | None = None
        self._ticked: set[int] = set()
        self._order: str | None = None
        self._listings = LatestTask(state.app)
        self._listed: tuple[tuple[int, str | None], int | None] | None = None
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

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y - 1, self.scrollable_content_region.width - 1
        if not self._variants or index >= len(self._variants):
            return Strip.blank(self.size.width, self.rich_style)
        if not (self._columns and self._columns.width == width):
            self._columns = VariantColumns(self._variants, width)
        ink = self.get_component_rich_style
        if y == 0:
            heading = self._columns.heading(HEADINGS[self._order]) * (len(self._variants) > 1)
            style = ink("rows--heading")
            return Strip([Segment(f" {heading}", style)]).adjust_cell_length(self.size.width, style)
        variant, here = self._variants[index], index == self.cursor
        if variant.id not in self._asked:
            self._asked |= {one.id for one in self._variants[index : index + self.size.height]}
            self.call_later(self._describe)
        name, contour, rest = self._columns.cells(self._details.of(variant))
        style = ink("rows--cursor") if here else self.rich_style
        inks = [style + ink(f"variants--{part}", partial=True) for part in ("kept", "new")]
        sign = "✓" if variant.id in self._ticked else "▸" if here else " "
        blocks = (Segment(block, inks[new]) for block, new in contour)
        line = Strip([Segment(sign + name, style), *blocks, Segment(rest, style)])
        return line.adjust_cell_length(self.size.width, style)

    def action_tick(self) -> None:
        if self._variants:
            self._ticked ^= {self._variants[self.cursor].id}
            self.refresh()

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
        state, before = self._state, self._listed
        self._listed = now = (state.variants_revision, state.sketch.model), state.sketch.variant
        if before and now[0][1] != before[0][1]:
            self._details.forget_bits()
        if now != before and not (before and now[0] == before[0] and self._point()):
            self._list()

    def _list(self) -> None:
        variants, sketch, order = self._studio.variants, self._state.sketch, self._order

        def listing() -> Sequence[Variant]:
            return variants.ranked(sketch, order) if order else variants.tree(sketch)

        self._listings.request("Listing the variants", listing, self._fill)

    def _fill(self, variants: Sequence[Variant]) -> None:
        self._variants, self._asked, cursor = variants, set(), self.cursor
        self._columns = None
        self.show([(variant.name,) for variant in variants])
        self.move_to(cursor)
        self._point()
        self._redraw()

    def _point(self) -> bool:
        """Move to the current variant. Returns whether it is in the list."""
        ids, current = [variant.id for variant in self._variants], self._state.sketch.variant
        self.move_to(ids.index(current) if current in ids else self.cursor)
        return current in ids

    def _describe(self) -> None:
        top, height = self.scroll_offset.y, self.size.height
        near = self._variants[max(0, top - height) : top + 2 * height]
        self._asked = {variant.id for variant in near}
        self._details.request(near, measured=len(self._variants) > 1 and not self._order)

    def _redraw(self) -> None:
        count, model = len(self._variants) - 1, self._details.model
        ending = ORDERS[self._order] if self._order else f"variants · {model}".removesuffix(" · ")
        title = f"{count:,} {ending}".replace("variants", "variant", count == 1)
        self.border_title = Content(title if count > 0 else "No variants yet")
        self.refresh()
