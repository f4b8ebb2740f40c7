"""Where to export a melody, and with what under it."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static
from textual.widgets.input import Selection

from descant_engine.harmony.backing import plays_chords
from descant_engine.music import Melody
from descant_tui.dialogs import FilePicker

TITLE = "Export as .mid, .musicxml, .abc, .krn, .csv, .svg or .wav"


class ExportPicker(FilePicker):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "accompany(1)", "Export it alone, or with an accompaniment")
    ]

    def __init__(self, melody: Melody) -> None:
        super().__init__(TITLE, [".mid"], save_as=f"{melody.name}.mid")
        self._choices = _accompaniments(melody)
        self.accompany: str | None = None
        self._label = Static()

    def body(self) -> ComposeResult:
        self.action_accompany(0)
        yield self._label
        yield from super().body()

    def _go(self, folder: Path, name: str) -> None:
        """The suggested name is selected, so that typing replaces it."""
        super()._go(folder, name)
        if name == self._save_as:
            end = len(self.line.value)
            self.line.selection = Selection(end - len(name), end)

    def action_accompany(self, step: int) -> None:
        names = list(self._choices)
        self.accompany = names[(names.index(self.accompany) + step) % len(names)]
        choice = f" Write ‹ {self._choices[self.accompany]} ›"
        self._label.update(Content.assemble(("ctrl+r", "bold $accent"), choice))


def _accompaniments(melody: Melody) -> dict[str | None, str]:
    """What is heard comes first. Parts that no longer fit the chords are not on offer."""
    choices: dict[str | None, str] = {None: "the tune alone"}
    if melody.is_descant:
        choices = {None: "the tune and the descant"}
    if melody.accompaniment and not (melody.timeline.reharmonised and plays_chords(melody)):
        choices["original"] = "with the parts that it came with"
    found = "" if melody.timeline.has_chords else ", on chords found for it"
    piano = "with a part that plays " + ("chords found for it" if found else "its chords")
    choices |= {"chords": piano, "choir": f"for a four-part choir{found}"}
    return choices | ({"none": "the descant alone"} if melody.is_descant else {})
