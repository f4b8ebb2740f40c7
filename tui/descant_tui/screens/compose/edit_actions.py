"""Editing by the bar and the excerpt. Each acts on the selection's bars, or else the cursor's."""

from typing import NamedTuple

from textual.keys import format_key

from descant_engine.errors import DescantError
from descant_engine.music import diatonic, editing
from descant_engine.music.excerpt import Excerpt
from descant_engine.music.selection import parse_notes
from descant_tui.dialogs import Answers, Choose, Field, Form
from descant_tui.screens.compose.barline_dialog import BarlineDialog
from descant_tui.screens.compose.cursor_keeper import settled
from descant_tui.screens.compose.melody_pane import MelodyPane
from descant_tui.screens.compose.state import ComposeState

BARS_HINT = "Such as 5, 5-8 or 9-last."


class Edit(NamedTuple):
    key: str
    meaning: str


EDITS = {
    "select": Edit("z", "Select bars by number"),
    "copy": Edit("Y", "Copy the bars"),
    "paste": Edit("W", "Paste over the bars from here on"),
    "paste_before": Edit("I", "Paste as new bars, before this one"),
    "insert": Edit("i", "Insert a bar before this one"),
    "delete": Edit("X", "Delete the bars"),
    "repeat": Edit("percent_sign", "Repeat the bars"),
    "higher": Edit("right_parenthesis", "Repeat the bars a step higher"),
    "lower": Edit("left_parenthesis", "Repeat the bars a step lower"),
    "invert": Edit("tilde", "Invert the notes, about the first"),
    "take": Edit("T", "Take the bars from another variant"),
    "rebar": Edit("vertical_line", "Move the barlines, or halve or double the values"),
}
"""By the name of the method."""


class EditActions:
    def __init__(self, state: ComposeState, roll: MelodyPane) -> None:
        self._state, self._app, self._roll = state, state.app, roll
        self._studio, self._bars = state.studio, state.studio.bars

    def menu(self) -> None:
        methods = {each.meaning: name for name, each in EDITS.items()}
        keys = {each.meaning: format_key(each.key) for each in EDITS.values()}
        self._app.ask(
            Choose(f"Edit {self._excerpt()}", keys), lambda one: getattr(self, methods[one])()
        )

    def select(self) -> None:
        def read(got: Answers) -> range:
            melody = self._state.melody
            bars = Excerpt.parse(got["bars"], melody)
            if not bars.notes:
                raise DescantError(f"There is no note in {bars}.")
            notes = parse_notes("bars {}-{}".format(*bars.numbers), melody)
            return range(notes[0], notes[-1] + 1)

        last = self._excerpt().melody.bar_numbers[-1]
        field = Field("bars", "Bars", hint=f"{BARS_HINT} The last is bar {last}.")
        self._app.ask(Form("Select", [field], read), self._select)

    def copy(self) -> None:
        self._say(f"Copied {self._bars.copy(self._excerpt())}. W pastes over, and I inserts.")

    def paste(self) -> None:
        self._show("Pasted over", self._bars.paste(self._bar()))

    def paste_before(self) -> None:
        self._show("Pasted as", self._bars.paste(self._bar(), insert=True))

    def insert(self) -> None:
        self._show("Inserted", self._bars.insert(self._bar()))

    def delete(self) -> None:
        excerpt = self._excerpt()
        self._bars.delete(excerpt)
        self._state.reload()
        self._state.select(excerpt.notes.start)
        self._say(f"Deleted {excerpt}. u undoes it.")

    def repeat(self, steps: int = 0) -> None:
        self._show("Repeated as", self._bars.repeat(self._excerpt(), steps))

    def higher(self) -> None:
        self.repeat(1)

    def lower(self) -> None:
        self.repeat(-1)

    def invert(self) -> None:
        notes = self._excerpt().notes
        self._roll.edit(
            "invert", lambda melody, _: diatonic.inverted(melody, self._state.selection or notes)
        )

    def take(self) -> None:
        excerpt, sketch = self._excerpt(), self._state.sketch
        tree = self._studio.variants.tree(sketch)
        others = {
            each.name: "★" * each.starred + "original" * (not each.depth)
            for each in tree
            if not (sketch.kept and each.id == sketch.variant)
        }
        if not others:
            raise DescantError("There is no other variant to take bars from. v makes some.")
        self._app.ask(
            Choose(f"Take {excerpt} from", others, self._state.reference.name),
            lambda name: self._show("Took", self._bars.take(excerpt, name)),
        )

    def rebar(self) -> None:
        self._app.push_screen(BarlineDialog(settled(self._state)))

    def push(self, direction: int) -> None:
        self._roll.edit(
            "change a length", lambda m, notes: editing.stretched(m, notes, direction, True)
        )

    def octave(self, direction: int) -> None:
        self._roll.action_transpose(12 * direction)

    def _excerpt(self) -> Excerpt:
        state = settled(self._state)
        return Excerpt.around(state.melody, state.chosen)

    def _bar(self) -> int:
        return self._excerpt().numbers[0]

    def _show(self, done: str, written: Excerpt) -> None:
        self._state.reload()
        self._select(written.notes)
        self._say(f"{done} {written}.")

    def _select(self, notes: range) -> None:
        self._state.select(notes.start, notes)
        self._roll.focus()

    def _say(self, news: str) -> None:
        self._app.clear_notifications()
        self._app.notify(news, timeout=2.5)
