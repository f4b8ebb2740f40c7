"""Playing a study to a room, and typing in what everyone says."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from descant_engine.study.ratings import POINTS
from descant_sessions.studies import Room
from descant_tui.dialogs import Confirm, Field, Form
from descant_tui.screens.rate.room_cursor import RoomCursor
from descant_tui.screens.rate.room_grid import FAINT, grid

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

ARROWS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


class RoomPane(Widget, can_focus=True):
    HELP = """
    **A room.** Everyone hears each melody together. Go round the room and type each judge's
    rating; enter then plays the next melody.

    On paper, press `a` to play them all, with time to write after each. Then press `s`, and type
    in one sheet after another. Each rating is saved as you type it.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play", tooltip="Play this melody, or stop it"),
        *(Binding(str(n), f"rate({n})", "Rate", key_display="1-7", show=False) for n in POINTS),
        Binding("full_stop,minus,x", "rate(None)", "Leave a rating missing", show=False),
        Binding("backspace", "erase", "Erase the last rating", show=False),
        *(Binding(key, f"move{step}", "Move", show=False) for key, step in ARROWS.items()),
        Binding("enter", "next", "Next", tooltip="Play the next melody, or start the next sheet"),
        Binding("s", "switch", "Sheets", tooltip="Type by sheet, or by melody again"),
        Binding("a", "play_all", "Play all", tooltip="Play every melody from this one on"),
        Binding("n", "add", "Judges", tooltip="Add judges"),
        Binding("escape", "leave", "Done", tooltip="Leave the room; the ratings are kept"),
        Binding("p", "practise", "Practice", tooltip="Play the next practice melody"),
        Binding("d", "remove", "Remove this judge", show=False),
    ]
    DEFAULT_CSS = "RoomPane { padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    class Left(Message):
        pass

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def on_mount(self) -> None:
        self._clock = self.set_interval(0.1, self._follow, pause=True)

    def open(self, room: Room) -> None:
        self.room, self._cursor = room, RoomCursor(room)
        self._practised, self._sounding, self._followed = 0, "", room.playback
        self.border_title = Content(f"Room: {room.study.name}")
        self._clock.resume()
        self.refresh()

    def render(self) -> Content:
        if not self.display:
            return Content()
        room, cursor = self.room, self._cursor
        heading = f"Melody {cursor.melody} of {len(room.melodies)}"
        if room.judges and cursor.by_sheet:
            heading = f"{cursor.slot.judge}'s sheet"
        heading = room.playing if self._sounding else heading
        lines = [
            Content.assemble((heading, "bold $accent"), "   ", self._sounding),
            Content(room.study.protocol.wording(cursor.scale)),
            Content.styled(self._hint(), FAINT),
        ]
        if room.judges:
            lines += grid(room, cursor, self.size.width, self.size.height - len(lines))
        return Content("\n").join(lines)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("rate", "erase", "remove"):
            return bool(self.room.judges)
        if action in ("play", "next", "play_all", "practise", "leave") and self.app.tasks:
            return False
        return action != "practise" or bool(self.room.study.practice)

    def action_rate(self, rating: int | None) -> None:
        self._cursor.type(rating)
        self.refresh()

    def action_erase(self) -> None:
        self._cursor.erase()
        self.refresh()

    def action_move(self, down: int, right: int) -> None:
        self._cursor.move(down, right)
        self.refresh()

    def action_next(self) -> None:
        moved = self._cursor.next_line()
        if self._cursor.by_sheet:
            if not moved:
                self.action_add()
        elif moved:
            self.room.play(self._cursor.melody)
        else:
            self.app.notify("That was the last melody. Press escape for the results.")
        self.refresh()

    def action_switch(self) -> None:
        cursor = self._cursor
        cursor.by_sheet = not cursor.by_sheet
        cursor.start(*((cursor.row, 1) if cursor.by_sheet else (0, cursor.melody)))
        if cursor.by_sheet and not self.room.judges:
            self.action_add()
        self.refresh()

    def action_play(self) -> None:
        if self.room.playback and self.room.playback.playing:
            self.room.stop()
        else:
            self.room.play(self._cursor.melody)

    def action_practise(self) -> None:
        self._practised = self._practised % len(self.room.study.practice) + 1
        self.room.play(self._practised, practice=True)

    def action_play_all(self) -> None:
        first = self._cursor.melody
        melodies = self.room.melodies[first - 1 :] if first > 1 or self._practised else ()
        play = partial(self.room.play_through, self.app.session.progress, melodies)
        self.app.run_task("Playing", play, lambda _: self.refresh_bindings(), failed=self._paused)

    def _paused(self) -> None:
        """So that playing them all again carries on from here."""
        if not self._cursor.by_sheet:
            self._cursor.start(0, self.room.reached)
        self.refresh_bindings()
        self.refresh()

    def action_add(self) -> None:
        def added(names: list[str]) -> None:
            if self._cursor.by_sheet:
                self._cursor.start(self.room.judges.index(names[0]), 1)
            elif self._cursor.ended:
                self._cursor.start(self.room.judges.index(names[0]), self._cursor.melody)
            self.refresh_bindings()
            self.refresh()

        field = Field("who", "Who", hint="Names with commas between them, or a number of seats.")
        self.app.ask(
            Form("Add judges", [field], lambda got: self.room.add_judges(got["who"])), added
        )

    def action_remove(self) -> None:
        judge = self._cursor.slot.judge

        def remove(_: bool) -> None:
            self.room.remove_judge(judge)
            self.action_move(0, 0)

        self.app.ask(Confirm(f"Remove {judge} and their ratings, for good?"), remove)

    def action_leave(self) -> None:
        self._clock.pause()
        self.room.stop()
        self.post_message(self.Left())

    def _hint(self) -> str:
        cursor = self._cursor
        if not self.room.judges:
            return "Press n to say who is here or, with answer sheets, a to play them all."
        if cursor.ended:
            return f"Press enter for the next {'sheet' if cursor.by_sheet else 'melody'}."
        place = f"Melody {cursor.melody}, judge {cursor.row + 1} of {len(self.room.judges)}"
        return f"{place}: type 1 to 7, or a full stop for no answer."

    def _follow(self) -> None:
        playback, sounding = self.room.playback, ""
        if playback and (playback.playing or self.app.tasks):
            sounding = "♪ playing" if playback.playing else "✓ heard"
        if (sounding, playback) != (self._sounding, self._followed):
            self._sounding, self._followed = sounding, playback
            self.refresh()
