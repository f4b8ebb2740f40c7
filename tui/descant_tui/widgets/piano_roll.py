"""The piano roll: bar numbers and chords, the notes, then marks, words and a lane of values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset
from textual.message import Message
from textual.reactive import reactive
from textual.strip import Strip

from descant_engine.arrays import Ints
from descant_engine.music import Melody, Score
from descant_tui.widgets.painted import Painted
from descant_tui.widgets.roll_lines import GUTTER, Lane, Painter, Palette
from descant_tui.widgets.roll_picture import ZOOMS, Role, RollNotes, View

__all__ = ["GUTTER", "Lane", "PianoRoll"]


class PianoRoll(Painted, can_focus=True):
    """Shows music and reports clicks; its owner sets the attributes, and moves the cursor.

    Notes are indexed from 0. In a score, they are counted through one part after another.
    """

    HELP = """
    **The piano roll.** Time runs left to right under the bar numbers, and pitch upwards.
    Beneath a melody, `╰──╯` spans a phrase, `▲` is the cursor, `━` the selection, `■` a locked
    note and `•` a highlighted one. `▼` is the playhead. Click a note to pick it; the wheel scrolls.
    """
    DEFAULT_CSS = "PianoRoll { height: 1fr; background: $background; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "zoom(1)", "Zoom in", show=False),
        Binding("minus", "zoom(-1)", "Zoom out", show=False),
    ]

    cursor: reactive[int | None] = reactive(None)
    playhead: reactive[float | None] = reactive(None, repaint=False)
    """In quarter notes. The view follows it, and a melody's sounding note lights up."""
    lane: reactive[Lane | None] = reactive(None)
    ghosts: reactive[Mapping[int, int]] = reactive(dict)
    """Other pitches to draw faintly, by note: a proposal, say, or the original."""
    locked_chords: reactive[tuple[float, ...]] = reactive(())
    """By their onsets."""

    @dataclass
    class Picked(Message):
        """A click. `note` is the nearest of those sounding at `time`, if any is."""

        note: int | None
        time: float
        shift: bool

    class Scrolled(Message):
        """`view` has changed, so anything drawn in step with the roll needs redrawing."""

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.notes: RollNotes | None = None
        self._by_role: dict[Role, Ints] = {}
        self._left = 0.0
        self._zoom: float | None = None
        self._fitted = 1.0
        self._range = (60, 72)

    def show(self, music: Melody | Score | None, keep_view: bool = False) -> None:
        """Draw other music. With `keep_view`, as for a variant, the range may only grow."""
        self.notes = notes = None if music is None else RollNotes.of(music)
        self.refresh()
        if not notes:
            return
        low, high = notes.compass
        if keep_view:
            self._range = min(low, self._range[0]), max(high, self._range[1])
        else:
            self._range, self._left, self._zoom = (low, high), notes.start, None
            self._fit()

    def fit_range(self) -> None:
        """Give up the room that earlier variants needed."""
        if self.notes:
            self._range = self.notes.compass
            self.refresh()

    def mark(self, **kinds: Iterable[int] | Ints) -> None:
        """Say which notes are `selected`, `locked`, `highlighted`, `marked` or `dimmed`.

        Give indices as a set, a range or an array. Kinds left out stay as they were.
        """
        for kind, notes in kinds.items():
            indices = notes if isinstance(notes, np.ndarray) else np.fromiter(notes, np.int64)
            self._by_role[Role[kind.upper()]] = indices
        self.refresh()

    @property
    def view(self) -> View:
        """The geometry of the notes' area, which starts GUTTER columns in, under the ruler."""
        zoom, size = self._zoom or self._fitted, self.size
        width = max(1, size.width - GUTTER)
        below = bool(self.notes.melody) + bool(self.notes.words) if self.notes else 0
        height = max(1, size.height - self._top - below - self._lane_height)
        left = self._left
        if self.notes:
            left = max(self.notes.start, min(left, self.notes.end - (width - 1) / zoom))
        pitches = [*self._range, *self.ghosts.values()]
        view = View(width, height, int(left * zoom + 1e-6), zoom, min(pitches), max(pitches))
        return replace(view, ladder=self.notes.ladder(view, self.ghosts)) if self.notes else view

    def reveal(self, time: float, page: bool = False) -> None:
        """Scroll if `time` is near an edge: just enough or, with `page`, to put it at the left."""
        view = self.view
        column, margin = int(view.columns(time)), view.width // 8
        if self.size and not margin <= column < view.width - margin:
            ahead = column > margin and not page
            self._scroll(column - (view.width - margin - 1 if ahead else margin))

    def watch_cursor(self) -> None:
        if self.notes and self.cursor is not None and self.cursor < len(self.notes.onsets):
            self.reveal(self.notes.onsets[self.cursor])

    def watch_playhead(self, before: float | None, now: float | None) -> None:
        if now is not None:
            self.reveal(now, page=True)
        if before is None or now is None or self._playhead_moved(before, now):
            self.refresh()

    def action_zoom(self, step: int) -> None:
        view = self.view
        self._left = view.time(0)
        self._zoom = ZOOMS[max(0, min(ZOOMS.index(view.zoom) + step, len(ZOOMS) - 1))]
        self._follow()

    def on_resize(self) -> None:
        self._fit()

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is not None and (picked := self._pick(place)):
            self.post_message(self.Picked(*picked, event.shift))

    def on_mouse_scroll_down(self) -> None:
        self._wheel(1)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-1)

    on_mouse_scroll_right = on_mouse_scroll_down
    on_mouse_scroll_left = on_mouse_scroll_up

    @property
    def _top(self) -> int:
        return 1 + bool(self.notes and self.notes.chords)

    @property
    def _lane_height(self) -> int:
        return max(1, min(4, self.size.height // 8)) if self.lane else 0

    def draw(self, palette: Palette) -> list[Strip]:
        if not (notes := self.notes):
            return []
        painter = Painter(notes, self.view, palette, self._roles(), self.playhead)
        lines = [painter.ruler()]
        if notes.chords:
            lines.append(painter.chords(self.locked_chords))
        lines += painter.rows(self.ghosts)
        if notes.melody:
            lines.append(painter.marks(notes.melody))
        if notes.words:
            lines.append(painter.words(notes.words))
        if self.lane:
            lines += painter.lane(self.lane, self._lane_height)
        return lines

    def _roles(self) -> dict[Role, Ints]:
        count = len(self.notes.onsets) if self.notes else 0
        by_role = {role: indices[indices < count] for role, indices in self._by_role.items()}
        if self.cursor is not None and self.cursor < count:
            by_role[Role.CURSOR] = np.array([self.cursor])
        return by_role

    def _playhead_moved(self, before: float, now: float) -> bool:
        return bool(np.ptp(self.view.columns([before, now])))

    def _pick(self, place: Offset) -> tuple[int | None, float] | None:
        view, x = self.view, place.x - GUTTER
        if not self.notes or x < 0:
            return None
        first, after = view.spans(self.notes.onsets, self.notes.ends)
        here = np.flatnonzero((first <= x) & (x < after))
        away = np.abs(view.pixels(self.notes.pitches[here]) - (2 * (place.y - self._top) + 0.5))
        return int(here[away.argmin()]) if len(here) else None, view.time(x)

    def _wheel(self, direction: int) -> None:
        self._scroll(4 * direction)

    def _fit(self) -> None:
        if self.notes:
            self._fitted = self.notes.zoom_for(self.size.width - GUTTER - 1)
        self._follow()

    def _follow(self) -> None:
        self.watch_cursor()
        if self.playhead is not None:
            self.reveal(self.playhead)
        self.post_message(self.Scrolled())
        self.refresh()

    def _scroll(self, columns: int) -> None:
        before = self.view
        self._left = before.time(columns)
        if self.view != before:
            self.post_message(self.Scrolled())
            self.refresh()
