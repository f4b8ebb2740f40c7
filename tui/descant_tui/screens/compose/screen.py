"""The Compose screen's layout, and its comings and goings."""

from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType

from descant_engine.errors import DescantError
from descant_tui.screens.compose.filing import Filing
from descant_tui.screens.compose.judging import Judging
from descant_tui.screens.compose.listening import Listening
from descant_tui.screens.compose.sampling import Sampling

WATCH_SECONDS = 0.5


class ComposeScreen(Judging, Sampling, Filing, Listening):
    HELP = """
    **Compose.** Lock the notes that you want to keep, press `v` for variants of the rest, and
    listen. Tab goes from pane to pane. Every change can be undone, and is saved as you make it.
    """
    AUTO_FOCUS = "MelodyPane"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "to_roll(-1)", show=False),
        Binding("right", "to_roll(1)", show=False),
        Binding("escape", "to_roll(0)", show=False),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide"), (170, "-vast")]  # noqa: RUF012
    DEFAULT_CSS = """
    ComposeScreen {
        & Grid { grid-size: 2 2; grid-columns: 1fr 27; grid-rows: 1fr 9; }
        & .pane { width: 100%; height: 100%; }
        & StylePane { display: none; }
        &.-wide Grid, &.-vast Grid { grid-columns: 1fr 36; }
        &.-teaching Grid { grid-rows: 1fr 10; }
        &.-teaching ChainPane { column-span: 2; }
        &.-tall Grid { grid-rows: 2fr 1fr; }
        &.-vast.-tall Grid { grid-size: 4 2; grid-columns: 38 1fr 44 44; grid-rows: 1fr 20; }
        &.-vast.-tall MelodyPane { column-span: 4; }
        &.-vast.-tall StylePane { display: block; }
        &.-vast.-tall.-teaching Grid { grid-size: 3 2; grid-columns: 60 1fr 1fr; }
        &.-vast.-tall.-teaching MelodyPane { column-span: 3; }
        &.-teaching VariantsPane, &.-vast.-tall.-teaching StylePane { display: none; }
    }
    """

    def on_mount(self) -> None:
        self.set_interval(WATCH_SECONDS, self._watch_session)

    def reload(self) -> None:
        if not self.studio.book.current():
            self.roll.border_title = "Opening a chorale…"
            self.perform("Opening a chorale", lambda: self.studio.sketch)
        elif self.ready:
            self.catch_up()
        else:
            self.catch_up()
            self._return_to_place()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.ready or action == "open"

    def action_to_roll(self, notes: int) -> None:
        self.roll.focus()
        self.roll.action_move(notes)

    def on_rows_chosen(self) -> None:
        self.roll.focus()

    def on_melody_pane_edited(self) -> None:  # type: ignore[override]
        with self.app.plain_errors():
            self.catch_up(relist=False)

    def on_unmount(self) -> None:
        # A read-only session can still be looked at.
        with suppress(DescantError):
            self.studio.sampler.pause()
            if self.ready:
                selection, pinned = self.roll.selection, self.pinned and self.pinned.name
                place = self.roll.note, selection.start, selection.stop, pinned, self.teaching
                self.session.preferences.set("place in Compose", place)

    def _watch_session(self) -> None:
        """A shell may change the melody too, and keys must not act on one that is not shown."""
        if self.ready and self.is_active and not self.app.tasks:
            with suppress(DescantError):
                now, shown = self.studio.book.current(), self.sketch
                if now and (now.number, now.variant) != (shown.number, shown.variant):
                    self.catch_up()

    def _return_to_place(self) -> None:
        if place := self.session.preferences.get("place in Compose"):
            note, first, stop, pinned, teaching = place
            self.teach(teaching)
            if pinned and self.studio.variants.number(pinned):
                self.pinned = self.session.melodies.find(pinned)
            self.roll.go(note, range(first, stop))
