"""Inventing a tune, continuing one, and adding a descant."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from descant_engine.errors import Cancelled, DescantError
from descant_engine.music import Key, Meter
from descant_tui.dialogs import Answers, Field, Form
from descant_tui.screens.compose.forms import KEY_HINT, whole
from descant_tui.screens.compose.state import ComposeState

OPTIONAL = "Empty leaves it to the style."
FORM = "Such as AABA, A A' B4 A, or |:A:| |:B:|."
CHORDS = "A bar at a time, as in G | Em | C D7 | G."
INVENTION = (
    Field("key", "Key", hint=f"{KEY_HINT} {OPTIONAL}"),
    Field("meter", "Metre", hint=f"Such as 3/4. {OPTIONAL}"),
    Field("bars", "Bars", hint=f"As written, without the pickup. {OPTIONAL}"),
    Field("form", "Form", hint=f"{FORM} {OPTIONAL}"),
    Field("syllables", "Poetic metre", hint="To set words: 8.6.8.6, CM, LM, SM or 8.7.8.7 D."),
    Field("chords", "Chords", hint=f"{CHORDS} They give the length and the key too."),
)
CONTINUATION = (
    Field("bars", "Bars to add", "4", hint="They develop what is there, and come to a close."),
    Field("form", "Form", hint=f"Of the whole melody, with the added bars. {FORM} {OPTIONAL}"),
    Field("chords", "Chords", hint=f"For the added bars, or for all. {CHORDS}"),
)
DESCANT = (
    Field("side", "Place", "above", ("above", "below"), "Above the tune, or beneath it."),
    Field("range", "Range", hint="Such as G4-A5, which settles its place. Empty for any."),
    Field(
        "rhythm", "Rhythm", "", ("on the beats", "free"), "On the beats, it is the plainer line."
    ),
)


class Answered(Form[Answers]):
    """A form that may open with an earlier try's answers, and what was wrong with them."""

    def __init__(self, title: str, fields: Sequence[Field], got: Answers, problem: str) -> None:
        super().__init__(title, [replace(f, value=got.get(f.name, f.value)) for f in fields], dict)
        self._problem = problem

    def on_mount(self) -> None:
        if self._problem:
            self.object_to(self._problem)


class TuneActions:
    def __init__(self, state: ComposeState, on_open: Callable[[], object]) -> None:
        self._state, self._app, self._studio = state, state.app, state.studio
        self._on_open = on_open
        self._last_brief: Answers = {}

    def invent(self) -> None:
        def write(got: Answers) -> None:
            from descant_engine.compose.invention import Brief

            brief = Brief(
                Key.parse(got["key"]) if got["key"] else None,
                Meter.parse(got["meter"]) if got["meter"] else None,
                whole(got["bars"], "bars") if got["bars"] else None,
                syllables=got["syllables"] or None,
                chords=got["chords"] or None,
            )
            self._studio.invent(brief, got["style"], got["form"] or None)
            self._last_brief = got

        hint = "Each has its usual key, metre, tempo and form, so the rest may be left empty."
        usual = self._state.sketch.model or "hymn"
        style = Field("style", "Style", usual, self._studio.styles(), hint)
        self._ask("A new tune", [style, *INVENTION], write, self._last_brief)

    def extend(self) -> None:
        def write(got: Answers) -> None:
            bars = whole(got["bars"], "bars")
            self._studio.extend(bars, got["form"] or None, got["chords"] or None)

        self._ask(f"Continue {self._state.melody.name}", CONTINUATION, write, {})

    def descant(self) -> None:
        def write(got: Answers) -> str:
            self._studio.descant(got["side"] == "below", got["range"], got["rhythm"] == "free")
            return "Lock it and vary it like any melody. V shows both lines' complexity."

        melody = self._state.melody
        title = "Another descant" if melody.is_descant else f"A descant for {melody.name}"
        self._ask(title, DESCANT, write, {})

    def _ask(
        self,
        title: str,
        fields: Sequence[Field],
        write: Callable[[Answers], str | None],
        earlier: Answers,
        problem: str = "",
    ) -> None:
        """Whether the answers fit together shows only in composing, so the form may come back."""

        def start(got: Answers) -> None:
            def attempt() -> str | DescantError | None:
                try:
                    return write(got)
                except Cancelled:
                    raise
                except DescantError as error:
                    return error

            def finish(news: str | DescantError | None) -> None:
                if isinstance(news, DescantError):
                    self._ask(title, fields, write, got, str(news))
                    return
                self._state.select(self._state.note)
                self._on_open()
                if news:
                    self._app.notify(news, timeout=4)

            self._app.session.sound.stop()
            self._state.perform("Composing", attempt, finish)

        self._app.ask(Answered(title, fields, earlier, problem), start)
