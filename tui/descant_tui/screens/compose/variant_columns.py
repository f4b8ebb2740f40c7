"""Sharing a line of the variants' pane among its columns."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from descant_sessions.studio.variants import Variant
from descant_tui import variant_text as text

FIGURE, NARROWEST, WIDEST_CONTOUR, WIDEST_BARS, MAKER = 4, 5, 24, 13, 22
ROOM_FOR_SCALE = 32


class VariantColumns:
    """As room runs out, the maker goes, then the part of each name that the original has too."""

    def __init__(self, variants: Sequence[Variant], width: int) -> None:
        self.width = width
        root, *others = sorted(variants, key=lambda variant: variant.depth)
        self._stem = re.sub(r"-\d+$", "", root.name) + "-"
        self._marks_width = max(len(self._marks(variant)) for variant in variants)
        room = width - FIGURE - self._marks_width - bool(self._marks_width) - 3
        self._name = max(len(text.branch(one)) + cell_len(one.name) for one in variants)
        self._short = self._name > room - 3 * NARROWEST
        if self._short:
            needed = max(cell_len(self._label(one)) for one in others or [root])
            self._name = max(4, min(needed, room - 2 * NARROWEST))
        room -= self._name
        self._shows_maker = room >= WIDEST_CONTOUR + WIDEST_BARS + MAKER
        self._bars = max(4, min(WIDEST_BARS, room * 2 // 5))
        self._contour = max(1, min(WIDEST_CONTOUR, room - self._bars))

    def heading(self, figure: str) -> str:
        contour = "contour" if self._contour >= len("contour") else "line"
        bars = "new bars" if self._bars >= len("new bars") else "bars"
        before = " " * (self._name + 1) + contour.ljust(self._contour)
        return before + self._rest(bars, "", figure, "made by")

    def cells(self, variant: Variant) -> tuple[str, list[tuple[str, bool]], str]:
        """Its name, each block of its contour with whether it is new there, and the rest."""
        label = self._label(variant)
        if cell_len(label) > self._name:
            label = set_cell_size(label, self._name - 1) + "…"
        blocks = text.sparkline(variant.contour, self._contour).ljust(self._contour)
        bars = text.shared_out(variant.contour_bars, self._contour) or [()] * self._contour
        new = [bool(own) and own[len(own) // 2] in variant.changed_bars for own in bars]
        changed = text.bar_list(variant.changed_bars, self._bars)
        rest = self._rest(changed, self._marks(variant), text.figure(variant), text.maker(variant))
        return set_cell_size(label, self._name + 1), [*zip(blocks, new, strict=True)], rest

    def _rest(self, bars: str, marks: str, figure: str, maker: str) -> str:
        cells = [bars.ljust(self._bars), marks.ljust(self._marks_width), figure.rjust(FIGURE)]
        return " " + " ".join(filter(None, cells)) + f"  {maker}" * self._shows_maker

    def _label(self, variant: Variant) -> str:
        if not self._short:
            return text.branch(variant) + variant.name
        return text.branch(variant)[-3:] + variant.name.removeprefix(self._stem)

    def _marks(self, variant: Variant) -> str:
        return text.marks(variant).removesuffix("/7" * (self.width < ROOM_FOR_SCALE))
