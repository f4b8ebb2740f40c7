"""The lists of corpora and of their melodies."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from descant_engine.music import Melody
from descant_sessions.corpora import CorpusEntry
from descant_tui.dialogs import Choose
from descant_tui.screens.library.named_list import Deleter, NamedList, Renamer

SAVED = "(saved)"


class CorpusList(NamedList):
    HELP = """
    **Corpora** are what models learn from. `chorales` and `essen` are built in; Essen's folk songs
    are for non-commercial use, and are read on first use. What you have composed or recorded is
    under *(saved)*.
    """
    KIND = "corpus"
    LOSS = "Your files, and models trained on it, are kept."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Browse its melodies", show=False)
    ]

    def __init__(self) -> None:
        super().__init__("Corpora", "Name", ">Melodies", ">Notes")
        self.corpora: dict[str, CorpusEntry] = {}

    @property
    def corpus(self) -> CorpusEntry | None:
        """None on the row of saved melodies."""
        return self.corpora.get(self.current or "")

    def load(self) -> None:
        session = self.app.session
        self.app.run_task(
            "Reading the library",
            lambda: (session.corpora.list(), len(session.melodies.names())),
            lambda found: self._loaded(*found),
            failed=self.unloaded,
            group="library corpora",
        )

    def renamer(self) -> Renamer | None:
        return self.app.session.corpora.rename if self.deleter() else None

    def deleter(self) -> Deleter | None:
        own = self.corpus and not self.corpus.built_in
        return self.app.session.corpora.delete if own else None

    def _loaded(self, corpora: Sequence[CorpusEntry], saved: int) -> None:
        self.corpora = {corpus.name: corpus for corpus in corpora}
        rows = [(c.name, f"{c.melodies:,}", f"{c.notes:,}" if c.notes else "") for c in corpora]
        if not (self.rows or saved):
            self.wanted = self.wanted or rows[0][0]
        self.fill([(SAVED, f"{saved:,}", ""), *rows])


class MelodyList(NamedList):
    HELP = "**Melodies** of the chosen corpus. The one at the cursor is drawn below."
    KIND = "melody"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Compose", tooltip="Open it in Compose"),
        Binding("slash", "find", "Find", tooltip="Find a melody by name, key or metre"),
    ]

    def __init__(self) -> None:
        super().__init__("Melodies", "Name", "Key", "Metre", ">Notes")
        self._corpus: CorpusEntry | None = None
        self._melodies: Sequence[Melody] = ()

    @property
    def melody(self) -> Melody | None:
        return self._melodies[self.cursor] if self.rows else None

    @property
    def address(self) -> str:
        """The name by which the session finds the current melody."""
        return f"{self._corpus and self._corpus.name}/{self.current}"

    def load(self, corpus: CorpusEntry, read: bool = False) -> None:
        """A corpus never read before waits for `read`."""
        session, name, unread = self.app.session, corpus.name, corpus.notes is None
        if self.border_title != Content(name).markup:
            self._melodies, self.empty, self.cursor = (), "Loading…", 0
            self.show([])
        self._corpus = corpus
        self.border_title = Content(name)

        def work() -> tuple[Sequence[Melody], list[tuple[str, ...]]]:
            melodies = [] if unread and not read else session.corpora.melodies(name)
            return melodies, [(m.name, str(m.key), str(m.meter), str(len(m))) for m in melodies]

        def loaded(found: tuple[Sequence[Melody], list[tuple[str, ...]]]) -> None:
            self._melodies, rows = found
            self.empty = "Not read yet: press Enter on it." if unread else "None yet."
            self.fill(rows)
            if unread and read:
                self.app.reload()

        self.app.run_task(
            f"Reading {name}", work, loaded, failed=self.unloaded, group="library melodies"
        )

    def renamer(self) -> Renamer | None:
        return None

    def deleter(self) -> Deleter | None:
        corpus, remove = self._corpus, self.app.session.corpora.remove
        return partial(remove, corpus.name) if corpus and not corpus.built_in else None

    def action_find(self) -> None:
        options = {name: f"{key}  {meter}" for name, key, meter, _ in self.rows}
        self.app.ask(Choose("Find a melody", options), lambda name: self.show(self.rows, name))
