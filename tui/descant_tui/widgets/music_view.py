"""A melody on the staff or on the piano roll, with one cursor and one set of marks."""

import numpy as np
from textual.geometry import Offset
from textual.reactive import reactive
from textual.strip import Strip

from descant_engine.music import Melody, Score
from descant_tui.widgets.piano_roll import PianoRoll
from descant_tui.widgets.roll_lines import Palette
from descant_tui.widgets.roll_picture import Role
from descant_tui.widgets.staff.overlay import Overlay
from descant_tui.widgets.staff.page import Page
from descant_tui.widgets.staff.passage import can_be_written
from descant_tui.widgets.staff.spacing import SIZES, StaffSize
from descant_tui.widgets.staff.system import System

NARROWEST = 20


class MusicView(PianoRoll):
    shows_staff: reactive[bool] = reactive(False, init=False)

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._last_page: Page | None = None
        self._chosen_size: StaffSize | None = None

    def show(self, music: Melody | Score | None, keep_view: bool = False) -> None:
        if not keep_view:
            self._last_page = self._chosen_size = None
        super().show(music, keep_view)

    @property
    def page(self) -> Page | None:
        """None while the roll is shown."""
        melody, old = self.notes and self.notes.melody, self._last_page
        width, height = self.size
        if not (self.shows_staff and melody and width >= NARROWEST and height):
            return None
        same_room = old and (old.width, old.height) == (width, height)
        if old and same_room and old.melody is melody and self._chosen_size in (None, old.size):
            return old
        if not can_be_written(melody):
            return None
        # An edit keeps the size, so that the page does not jump from one to another.
        kept = old.size if old and same_room and _same_shape(old.melody, melody) else None
        size = self._chosen_size or kept
        self._last_page = page = Page(melody, width, height, size, old.top if old else 0)
        if self.playhead is None and self.cursor is not None:
            page.reveal(melody.onsets[min(self.cursor, len(melody) - 1)])
        return page

    def watch_shows_staff(self) -> None:
        self._follow()

    def reveal(self, time: float, page: bool = False) -> None:
        if staff := self.page:
            staff.reveal(time, turn=page)
        else:
            super().reveal(time, page)

    def action_zoom(self, step: int) -> None:
        if page := self.page:
            self._chosen_size = SIZES[max(0, min(SIZES.index(page.size) - step, len(SIZES) - 1))]
            self._follow()
        else:
            super().action_zoom(step)

    def draw(self, palette: Palette) -> list[Strip]:
        if not (page := self.page):
            return super().draw(palette)
        lines: list[Strip] = []
        for row, system in page.visible():
            strips = system.strips(self._overlay(page.melody, system), palette)
            # In a system too tall for the pane, the note at the cursor is kept in view.
            hidden = 0 if row else max(0, system.row_of(self.cursor) + 2 - page.height)
            lines += [Strip([])] * (row - len(lines)) + strips[hidden:]
        return lines

    def _playhead_moved(self, before: float, now: float) -> bool:
        if not (page := self.page):
            return super()._playhead_moved(before, now)
        return any(
            _playhead_column(system, before) != _playhead_column(system, now)
            for _, system in page.visible()
        )

    def _pick(self, place: Offset) -> tuple[int | None, float] | None:
        if not (page := self.page):
            return super()._pick(place)
        return [system for row, system in page.visible() if row <= place.y][-1].nearest(place.x)

    def _wheel(self, direction: int) -> None:
        if page := self.page:
            page.scroll(direction > 0)
            self.refresh()
        else:
            super()._wheel(direction)

    def _overlay(self, melody: Melody, system: System) -> Overlay:
        notes, lane, now = system.notes, self.lane, self.playhead
        signs = {
            role: frozenset(each[(each >= notes.start) & (each < notes.stop)].tolist())
            for role, each in self._roles().items()
        }
        if (column := _playhead_column(system, now)) is not None:
            signs[Role.SOUNDING] = frozenset(system.notes_at(column))
        # A variant differs nearly everywhere, and so many ghosts would hide the tune.
        near = system.bar_of(self.cursor)
        ghosts = {
            note: melody.spell(note, pitch)
            for note, pitch in self.ghosts.items()
            if note in near and pitch != melody.pitches[note]
        }
        shares = lane.values[notes.start : notes.stop] / lane.top if lane else np.zeros(0)
        return Overlay(
            {role: each for role, each in signs.items() if each},
            ghosts,
            dict(zip(notes, np.nan_to_num(shares).tolist(), strict=False)),
            lane.label if lane else "",
            frozenset(round(onset, 4) for onset in self.locked_chords),
            melody.timeline.chords_inferred,
            column,
        )


def _playhead_column(system: System, time: float | None) -> int | None:
    sounding = time is not None and system.start <= time < system.stop
    return system.column_at(time or 0) if sounding else None


def _same_shape(one: Melody, other: Melody) -> bool:
    return one.is_descant == other.is_descant and abs(one.end - other.end) < one.meter.bar
