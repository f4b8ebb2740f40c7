"""Beneath the piano roll and in step with it: the marks, then each voice's prominence."""

import numpy as np
from textual.strip import Strip

from descant_engine.arrays import Bools
from descant_engine.voices.analysis import VoiceAnalysis
from descant_tui.screens.voices.names import fitted
from descant_tui.widgets.painted import Painted
from descant_tui.widgets.piano_roll import GUTTER, PianoRoll
from descant_tui.widgets.roll_lines import LEVELS, Cell, Palette
from descant_tui.widgets.roll_picture import Role, View


class Curves(Painted):
    """Where the parts do not all fit, it shows the selected one and those that lead in view."""

    def __init__(self, roll: PianoRoll) -> None:
        super().__init__()
        self._roll = roll
        self.analysis: VoiceAnalysis | None = None
        self.marks: Bools = np.zeros(0, dtype=bool)
        self.selected = 0

    def height_for(self, room: int) -> int:
        count = len(self.analysis.notes.names) if self.analysis else 1
        most = max(1, room * 2 // 5 - 1)
        return 1 + (count * min(4, most // count) or most)

    def draw(self, palette: Palette) -> list[Strip]:
        return [Strip(palette.strip(row)) for row in self._cells()]

    def _cells(self) -> list[list[Cell]]:
        if not (analysis := self.analysis):
            return []
        view, names = self._roll.view, analysis.notes.names
        times = (np.arange(view.width) + view.left + 0.5) / view.zoom
        levels, leaders = analysis.levels(times) / analysis.ceiling, analysis.leaders(times)
        claims = np.bincount(leaders[leaders >= 0], minlength=len(names)) * view.width
        claims = claims + np.nansum(levels, axis=0)
        claims[self.selected] = np.inf
        lanes = max(1, self.size.height - 1)
        height = max(1, lanes // len(names))
        # The top eighth stays empty, to keep the lanes apart.
        eighths = np.clip(np.nan_to_num(levels), 0, 1) * (8 * height - 2) + 1
        eighths = np.where(np.isnan(levels), 0, np.rint(eighths)).astype(np.int64)
        rows = [self._marks(analysis, view)]
        for part in sorted(np.argsort(-claims, kind="stable")[:lanes].tolist()):
            roles = np.where(leaders == part, Role.HIGHLIGHTED.name, Role.DIMMED.name).tolist()
            colour = Role.CURSOR.name if part == self.selected else "label"
            for level in reversed(range(height)):
                label = fitted("" if level else names[part], GUTTER - 1) + " "
                heights = np.clip(eighths[:, part] - 8 * level, 0, 8).tolist()
                cells = [(LEVELS[h], role, "paper") for h, role in zip(heights, roles, strict=True)]
                rows.append([(label, colour, "paper"), *cells])
        return rows

    def _marks(self, analysis: VoiceAnalysis, view: View) -> list[Cell]:
        """Signs for what the roll shows in colour."""
        found, marks = analysis.foreground, self.marks
        cells: list[Cell] = [("─", "barline", "paper")] * view.width
        columns = view.columns(analysis.notes.onsets)
        for sign, role, chosen in (
            ("•", Role.HIGHLIGHTED, found),
            ("◇", Role.SELECTED, marks & ~found),
            ("◆", Role.MARKED, marks & found),
        ):
            for x in columns[chosen & (columns >= 0) & (columns < view.width)].tolist():
                cells[x] = (sign, role.name, "paper")
        return [(" " * GUTTER, "label", "paper"), *cells]
