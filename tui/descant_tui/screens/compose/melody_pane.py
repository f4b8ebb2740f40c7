"""The piano roll with a cursor and a selection, and the keys that change notes by hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from descant_engine.model.prediction import Prediction
from descant_engine.music import Key, Melody, editing
from descant_engine.music.selection import parse_notes, written_notes
from descant_tui.dialogs import Answers, Field, Form
from descant_tui.widgets.piano_roll import Lane, PianoRoll

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

MOST_BITS = 8
LOCK = Binding.Group("Lock")


def surprise_lane(prediction: Prediction) -> Lane:
    return Lane("bits", prediction.bits, MOST_BITS)


def _key(keys: str, action: str, meaning: str) -> Binding:
    return Binding(keys, action, meaning, show=False)


class MelodyPane(PianoRoll):
    HELP = """
    **The melody.** Under the bar numbers, each note is a block at its pitch; faint marks are the
    original's, or a proposal's. Beneath them `▲` is the cursor, `━` the selection, `■` a locked
    note, `•` an odd one, and `╰──╯` a phrase. The columns marked *bits* are each note's surprise.
    Keys act on the selection, or else on the note at the cursor.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l", "lock", "Lock", tooltip="Lock or free notes against the sampler", group=LOCK),
        Binding("L", "lock_by_name", "Lock", tooltip="Type the locks: bars 1-2, last", group=LOCK),
        _key("left", "move(-1)", "The note before"),
        _key("right", "move(1)", "The note after"),
        _key("pageup,ctrl+left", "leap(-1)", "Back a bar"),
        _key("pagedown,ctrl+right", "leap(1)", "On a bar"),
        _key("home", "move(-100000)", "The first note"),
        _key("end", "move(100000)", "The last note"),
        _key("shift+left", "move(-1, True)", "Select leftwards"),
        _key("shift+right", "move(1, True)", "Select rightwards"),
        _key("x", "select_phrase", "Select the phrase, or nothing"),
        Binding("escape", "move(0)", show=False),
        _key("up", "step(1)", "Up the scale"),
        _key("down", "step(-1)", "Down the scale"),
        _key("shift+up", "transpose(1)", "Up a semitone"),
        _key("shift+down", "transpose(-1)", "Down a semitone"),
        _key("ctrl+up", "transpose(12)", "Up an octave"),
        _key("ctrl+down", "transpose(-12)", "Down an octave"),
        _key("greater_than_sign", "stretch(1)", "Longer"),
        _key("less_than_sign", "stretch(-1)", "Shorter"),
        _key("slash", "split", "Split a note in two"),
        _key("delete,backspace", "remove", "Make a note a rest"),
        _key("full_stop", "phrase_end", "End a phrase here, or join it to the next"),
        _key("k", "key", "Change the key"),
    ]

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    class Moved(Message):
        """The cursor or the selection has changed."""

    @dataclass
    class Edited(Message):
        audible: bool = False

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.selection = range(0)
        self._anchor = 0
        self._prediction: Prediction | None = None
        self._titles = Content(), Content()

    @property
    def note(self) -> int:
        return self.cursor or 0

    @property
    def chosen(self) -> Sequence[int]:
        return self.selection or [self.note]

    @property
    def melody(self) -> Melody:
        assert self.notes and self.notes.melody
        return self.notes.melody

    def present(
        self,
        melody: Melody,
        prediction: Prediction | None,
        ghosts: dict[int, int],
        title: Content,
        subtitle: Content,
    ) -> None:
        """Painting the roll is most of the cost of a key, so it is done only for a change."""
        if melody is not self.melody:
            self.show(melody, keep_view=True)
        if prediction is not self._prediction:
            self._prediction = prediction
            self.lane = surprise_lane(prediction) if prediction else None
        if self._titles != (title, subtitle):
            self._titles = self.border_title, self.border_subtitle = title, subtitle
        self.ghosts = ghosts

    def go(self, note: int, selection: range = range(0)) -> None:
        self.cursor = max(0, min(note, len(self.melody) - 1))
        self.selection = range(selection.start, min(selection.stop, len(self.melody)))
        self._anchor = selection.start if note != selection.start else selection.stop - 1
        self.mark(selected=self.selection)
        self.post_message(self.Moved())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.notes is not None

    def action_move(self, notes: int, selecting: bool = False) -> None:
        note = max(0, min(self.note + notes, len(self.melody) - 1))
        anchor = self._anchor if self.selection else self.note
        span = range(min(anchor, note), max(anchor, note) + 1)
        self.go(note, span if selecting and len(span) > 1 else range(0))

    def action_leap(self, direction: int) -> None:
        self.go(editing.bar_away(self.melody, self.note, direction))

    def action_select_phrase(self) -> None:
        phrase = next(phrase for phrase in self.melody.phrases if self.note in phrase)
        self.go(phrase[-1], range(0) if self.selection == phrase else phrase)

    def on_piano_roll_picked(self, picked: PianoRoll.Picked) -> None:
        if picked.note is not None:
            self.action_move(picked.note - self.note, picked.shift)

    def action_lock(self) -> None:
        studio, chosen = self.app.session.studio, set(self.chosen)
        locks = set(studio.sketch.settings.locks)
        studio.lock_only(locks - chosen if chosen <= locks else locks | chosen)
        # A selection left in place would confine the next sampling to the notes just locked.
        self.go(self.note)
        self.post_message(self.Edited())

    def action_lock_by_name(self) -> None:
        studio = self.app.session.studio
        now = written_notes(studio.sketch.settings.locks, len(self.melody))
        hint = "As in 'bars 1-2, last', or notes '1-4,12'. A pickup is bar 0. Empty frees them all."

        def lock(answers: Answers) -> None:
            studio.lock_only(parse_notes(answers["notes"], studio.melody))
            self.post_message(self.Edited())

        self.app.push_screen(Form("Lock", [Field("notes", "Keep", now, hint=hint)], lock))

    def action_step(self, direction: int) -> None:
        self._edit("change a pitch", lambda m, notes: editing.stepped(m, notes, direction), True)

    def action_transpose(self, by: int) -> None:
        self._edit("change a pitch", lambda m, notes: editing.transposed(m, notes, by), True)

    def put(self, pitch: int) -> None:
        self._edit("change a pitch", lambda m, _: editing.with_pitch(m, [self.note], pitch))

    def action_stretch(self, direction: int) -> None:
        self._edit("change a length", lambda m, notes: editing.stretched(m, notes, direction))

    def action_split(self) -> None:
        self._edit("split a note", editing.split)

    def action_remove(self) -> None:
        self._edit("remove a note", editing.removed)
        self.go(self.chosen[0])

    def action_phrase_end(self) -> None:
        ends = not self.melody.phrase_ends[self.note]
        self._edit("change a phrase", lambda m, _: editing.with_phrase_end(m, [self.note], ends))

    def action_key(self) -> None:
        fields = [
            Field("key", "Key", str(self.melody.key), hint="Such as G major or F# minor."),
            Field("move", "Transpose", True, hint="Say no to correct a key that was misread."),
        ]

        def change(answers: Answers) -> None:
            key = Key.parse(answers["key"])
            self._edit("change the key", lambda m, _: editing.in_key(m, key, answers["move"]))

        self.app.push_screen(Form("Key", fields, change))

    def _edit(
        self, action: str, change: Callable[[Melody, Sequence[int]], Melody], audible: bool = False
    ) -> None:
        def checked(melody: Melody) -> Melody:
            # A shell on the same session may have shortened the melody since it was drawn.
            return change(melody, self.chosen) if self.chosen[-1] < len(melody) else melody

        self.show(self.app.session.studio.edit(action, checked).melody, keep_view=True)
        self.post_message(self.Edited(audible))
