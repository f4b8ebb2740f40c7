"""The saved melodies, by piece."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from descant_engine.music import Melody
from descant_engine.wording import counted
from descant_sessions.pieces import SavedPiece, Version
from descant_tui.dialogs import Ask
from descant_tui.screens.library.named_list import Deleter, NamedList, Renamer
from descant_tui.variant_text import when

SEARCHING = "Words of a name or title, a key, a metre, a model or a date. Empty shows everything."
COLUMNS_FROM = {0: 3, 56: 5, 68: 6, 100: 7}
"""How many columns there is room for, from each width on."""


class SavedList(NamedList):
    HELP = """
    **Saved work,** by piece, with the latest first. Enter unfolds a piece, or opens one of its
    versions in Compose. The melody at the cursor is drawn below.
    """
    KIND = "melody"
    LOSS = "Its variants are kept."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Open", tooltip="Fold or unfold a piece, or open a melody"),
        Binding("slash", "find", "Find", tooltip="Search the saved work"),
        Binding("asterisk", "star", "Star", tooltip="Give or take away a star"),
        Binding("f", "favourites", "Starred", tooltip="Show only what has a star, or everything"),
        Binding("escape", "show_all", "Show everything again", show=False),
    ]

    def __init__(self) -> None:
        super().__init__("Saved work")
        self._pieces: Sequence[SavedPiece] = ()
        self._lines: list[SavedPiece | Version] = []
        self._unfolded: dict[str, bool] = {}
        """By each piece's first melody, since two pieces may share a name."""
        self._words, self._starred = "", False

    @property
    def address(self) -> str | None:
        """The name of the melody at the cursor. A piece stands for its latest version."""
        line = self._lines[self.cursor] if self._lines else None
        return line.versions[0].name if isinstance(line, SavedPiece) else line and line.name

    @property
    def melody(self) -> Melody | None:
        return self.app.session.melodies.saved(self.address).melody if self.address else None

    @property
    def version(self) -> Version | None:
        line = self._lines[self.cursor] if self._lines else None
        return line if isinstance(line, Version) else None

    @property
    def subject(self) -> str | None:
        return self.version.name if self.version else None

    def load(self) -> None:
        def loaded(pieces: Sequence[SavedPiece]) -> None:
            self._pieces = pieces
            if self.wanted:
                self._words, self._starred = "", False
                self._unfolded |= {
                    piece.versions[-1].name: True
                    for piece in pieces
                    if any(one.name == self.wanted for one in piece.versions)
                }
            self._lay_out()

        work = self.app.session.melodies.pieces
        self.app.run_task("Reading saved work", work, loaded, failed=self.unloaded, group="saved")

    def renamer(self) -> Renamer | None:
        return self.app.session.melodies.rename if self.version else None

    def deleter(self) -> Deleter | None:
        return self.app.session.melodies.delete if self.version else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_all":
            return bool(self._words or self._starred)
        return bool(self.version) if action == "star" else super().check_action(action, parameters)

    def on_resize(self) -> None:
        if self._pieces:
            self._lay_out()

    def action_choose(self) -> None:
        if self._lines and isinstance(piece := self._lines[self.cursor], SavedPiece):
            self._unfolded[piece.versions[-1].name] = not self._is_unfolded(piece)
            self._lay_out()
        else:
            super().action_choose()

    def action_star(self) -> None:
        if one := self.version:
            star = partial(self.app.session.melodies.star, one.name, not one.starred)
            self.app.run_task("Starring", star, lambda _: self.load())

    def action_find(self) -> None:
        question = Ask("Find saved work", self._words, SEARCHING)
        self.app.ask(question, lambda words: self._narrow(words, self._starred))

    def action_favourites(self) -> None:
        self._narrow(self._words, not self._starred)

    def action_show_all(self) -> None:
        self._narrow("", False)

    def _narrow(self, words: str, starred: bool) -> None:
        self._words, self._starred, self._unfolded = words, starred, {}
        self._lay_out()
        self.move_to(next((n for n, it in enumerate(self._lines) if isinstance(it, Version)), 0))

    def _is_unfolded(self, piece: SavedPiece) -> bool:
        """At first, whatever a search finds; or the latest piece, if it hides no other."""
        room = len(self._pieces) == 1 or len(piece.versions) + len(self._pieces) <= self.size.height
        at_first = bool(self._words or self._starred) or (piece is self._pieces[0] and room)
        return self._unfolded.get(piece.versions[-1].name, at_first)

    def _lay_out(self) -> None:
        wanted, cursor = self.wanted or self.subject, self.cursor
        rows, self._lines, self.wanted = [], [], None
        for whole in self._pieces:
            piece = whole.narrowed(self._words, self._starred)
            grouped = len(whole.versions) > 1
            unfolded = not grouped or self._is_unfolded(whole)
            if grouped and piece.versions:
                stars, latest = sum(one.starred for one in piece.versions), piece.versions[0]
                label = f"{'−' if unfolded else '+'} {piece.name} ({len(piece.versions):,})"
                rows.append(_row(label, f"★{stars}" * bool(stars), latest._replace(model="")))
                self._lines.append(whole)
            for one in piece.versions if unfolded else ():
                shown = one._replace(title="") if grouped else one
                rows.append(_row("  " * (1 + grouped) + one.name, "★" * one.starred, shown))
                self._lines.append(one)
        narrowed = ["starred"] * self._starred + [f"“{self._words}”"] * bool(self._words)
        title = " · ".join(["Saved work", *(narrowed or [counted(len(self._pieces), "piece")])])
        self.border_title = Content(title)
        self.empty = "Nothing fits. Escape shows everything." if narrowed else "None yet."
        columns = max(n for width, n in COLUMNS_FROM.items() if width <= self.size.width)
        self.show([row[:columns] for row in rows])
        places = (
            n for n, it in enumerate(self._lines) if isinstance(it, Version) and it.name == wanted
        )
        self.move_to(next(places, cursor))


def _row(label: str, stars: str, one: Version) -> tuple[str, ...]:
    return label, stars, when(one.created), one.key, one.meter, one.model, one.title
