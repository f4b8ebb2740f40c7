"""The Compose screen's layout, and its comings and goings."""

from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType

from descant_engine.errors import DescantError
from descant_tui.screens.compose.filing import Filing
from descant_tui.screens.compose.judging import Judging
from descant_tui.screens.compose.sampling import Sampling


class ComposeScreen(Judging, Sampling, Filing):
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
    DEFAULT_CSS = """
    ComposeScreen {
        & #above { height: 1fr; }
        & #below { height: 9; }
        & .pane { height: 100%; }
        & MelodyPane, & ChainPane { width: 1fr; }
        & NotePane, & VariantsPane { width: 27; }
        & StylePane { display: none; width: 44; }
        &.-wide NotePane, &.-wide VariantsPane { width: 24%; min-width: 30; max-width: 48; }
        &.-tall #below { height: 30%; min-height: 15; }
        &.-wide.-tall StylePane { display: block; }
        &.-teaching VariantsPane, &.-wide.-tall.-teaching StylePane { display: none; }
    }
    """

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
                self.session.store.remember("place in Compose", place)

    def _return_to_place(self) -> None:
        if place := self.session.store.setting("place in Compose"):
            note, first, stop, pinned, teaching = place
            self.set_class(teaching, "-teaching")
            if pinned and self.studio.variants.number(pinned):
                self.pinned = self.session.melodies.find(pinned)
            self.roll.go(note, range(first, stop))
