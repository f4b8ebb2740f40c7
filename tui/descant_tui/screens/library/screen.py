"""The Library's layout, and the actions that belong to no one list."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from descant_engine.formats import READERS
from descant_engine.inference import Choices
from descant_engine.model.systems import System
from descant_engine.music import Melody
from descant_engine.plain_text import plain
from descant_engine.sound import Playback
from descant_sessions import Session
from descant_sessions.built_in import collections
from descant_sessions.corpora import Addition
from descant_tui.dialogs import Confirm, FilePicker
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.library.forms import ImportReport, import_form, train_form
from descant_tui.screens.library.models import ModelComparison, ModelList
from descant_tui.screens.library.music import SAVED, CorpusList, MelodyList
from descant_tui.screens.library.saved_list import SavedList
from descant_tui.widgets.piano_roll import PianoRoll
from descant_tui.widgets.rows import Rows


class LibraryScreen(DescantScreen):
    HELP = "**The Library** holds this session's music and models. Tab moves between the lists."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play", tooltip="Play the melody, or stop"),
        Binding("l", "play(True)", "Play it in a loop", show=False),
        Binding("i", "import", "Import", tooltip="Import a file or a folder into a corpus"),
        Binding("t", "train", "Train", tooltip="Define and train a model"),
        Binding("r", "record", "Record", tooltip="Record a melody from a MIDI keyboard"),
        Binding("s", "switch", "Session", tooltip="Open another session, or start a new one"),
        Binding("ctrl+r", "reload", "Read the session again", show=False),
        Binding("right", "go('music')", "Go to the melodies", show=False),
        Binding("left", "go('corpora')", "Go to the corpora", show=False),
        Binding("m", "go('models')", "Go to the models", show=False),
    ]
    # A small screen shows the comparison in place of the melodies, while the models have the focus.
    DEFAULT_CSS = """
    LibraryScreen {
        & #left { width: 38; }
        & NamedList, & PianoRoll, & ModelComparison { height: 1fr; }
        &.-wide #left { width: 46; }
        &.-short ModelComparison, &.-short.-comparing #music { display: none; }
        &.-short.-comparing ModelComparison { display: block; }
        & SavedList { height: 2fr; }
        &.-short SavedList { height: 1fr; }
        &.-tall #music { height: 3fr; }
    }
    """

    _playback: Playback | None = None

    def body(self) -> ComposeResult:
        self.corpora, self.melodies, self.models = CorpusList(), MelodyList(), ModelList()
        self.saved = SavedList()
        self.saved.display = False
        self.roll, self.comparison = PianoRoll(classes="pane"), ModelComparison(self.models)
        self.roll.can_focus = False
        self.corpora.border_subtitle = Content(plain(self.session.path.name))
        with Horizontal():
            yield Vertical(self.corpora, self.models, id="left")
            yield Vertical(
                Vertical(self.saved, self.melodies, self.roll, id="music"), self.comparison
            )

    @property
    def music(self) -> SavedList | MelodyList:
        """Whichever list of melodies is showing."""
        return self.saved if self.saved.display else self.melodies

    def on_mount(self) -> None:
        self.set_interval(1 / 30, self._follow_sound)

    def reload(self) -> None:
        self.corpora.load()
        self.models.load()

    @on(Rows.Moved)
    def show_current(self, event: Rows.Moved) -> None:
        if event.rows is self.corpora:
            self._list_music()
        elif event.rows is self.models:
            self.comparison.refresh()
        elif event.rows is self.music:
            self._preview(self.music.melody)

    @on(Rows.Chosen)
    def use_current(self, event: Rows.Chosen) -> None:
        if event.rows is self.corpora:
            self._list_music(read=True)
            self.music.focus()
        elif event.rows is self.models and self.models.current:
            self.app.compose_with(self.models.current)
        elif melody := self.music.melody:
            self.app.send_to_compose(melody, self.music.address)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.set_class(event.widget is self.models, "-comparing")

    def action_reload(self) -> None:
        self.reload()

    def action_go(self, pane: str) -> None:
        getattr(self, pane).focus()

    def action_play(self, loop: bool = False) -> None:
        sound = self.session.sound
        if sound.position is not None and not loop:
            sound.stop()
        elif melody := self.music.melody:
            self._playback = sound.play(melody, loop=loop)

    def action_import(self) -> None:
        def picked(path: Path) -> None:
            current = self.corpora.corpus
            folder = path if path.is_dir() else path.parent
            name = current.name if current and not current.built_in else folder.name
            self.app.ask(import_form(path, name), lambda answer: begin(path, *answer))

        def begin(path: Path, corpus: str, choices: Choices) -> None:
            work = partial(self.session.corpora.add, corpus, [path], choices)
            self.app.run_task("Importing", work, imported)

        def imported(addition: Addition) -> None:
            self.corpora.reload_at(addition.corpus)
            self.app.push_screen(ImportReport(addition))

        self.app.ask(FilePicker("Import a file or a folder", READERS, folders=True), picked)

    def action_train(self) -> None:
        def begin(recipe: tuple[str, str, System]) -> None:
            work = partial(self.session.models.train, *recipe)
            self.app.run_task(f"Training {recipe[0]}", work, lambda _: trained(recipe[0]))

        def trained(name: str) -> None:
            self.notify(f"Trained {name}. Enter composes with it, and v cross-validates it.")
            self.models.reload_at(name)
            self.models.focus()

        corpora = [*self.session.corpora.names(), *collections()]
        taken = [entry.name for entry in self.models.entries]
        self.app.ask(train_form(corpora, self.corpora.current or "", taken), begin)

    def action_record(self) -> None:
        from descant_tui.dialogs.record import record_melody

        def recorded(melody: Melody) -> None:
            self.saved.wanted = melody.name
            self.corpora.reload_at(SAVED)
            self.music.focus()

        record_melody(self.app, recorded)

    def action_switch(self) -> None:
        def picked(path: Path) -> None:
            if path.exists():
                switch(path)
            else:
                question = Confirm(f"Start a new, empty session in {path}?", "New session")
                self.app.ask(question, lambda _: switch(path))

        def switch(path: Path) -> None:
            # Refuse a file that is not a session here, while there is a screen to say so on.
            Session(path).close()
            self.app.exit(path)

        title = "Open a session, or type a name for a new one"
        self.app.ask(FilePicker(title, save_as="", start=self.session.path.parent), picked)

    def _list_music(self, read: bool = False) -> None:
        corpus, focused = self.corpora.corpus, self.music.has_focus
        self.saved.display, self.melodies.display = not corpus, bool(corpus)
        if focused:
            self.music.focus()
        if corpus:
            self.melodies.load(corpus, read)
        else:
            self.saved.load()

    def _preview(self, melody: Melody | None) -> None:
        before = self.roll.notes and self.roll.notes.melody
        self.roll.show(melody)
        self.roll.border_title = Content(melody.name if melody else "")
        # Moving while it plays skims through the corpus.
        moved = not (melody and before and melody.same_notes(before))
        if moved and self._playback and self._playback.playing:
            self._playback.stop()
            self.action_play(self._playback.loop)

    def _follow_sound(self) -> None:
        self.roll.playhead = self._playback.position if self._playback else None
