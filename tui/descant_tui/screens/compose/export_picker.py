"""Where to export a melody, and with what under it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from descant_engine.music import Melody
from descant_tui.dialogs import FilePicker

TITLE = "Export as .mid, .musicxml, .abc, .krn, .csv, .svg or .wav"


class ExportPicker(FilePicker):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "accompany(1)", "Export the tune alone, or with its other parts")
    ]

    def __init__(self, melody: Melody) -> None:
        super().__init__(TITLE, [".mid"], save_as=f"{melody.name}.mid")
        self._choices: dict[str | None, str] = {None: "the tune alone"}
        if melody.accompaniment:
            self._choices["original"] = "with the parts that it came with"
        self.accompany: str | None = None
        self._label = Static()

    def body(self) -> ComposeResult:
        if len(self._choices) > 1:
            self.action_accompany(0)
            yield self._label
        yield from super().body()

    def action_accompany(self, step: int) -> None:
        names = list(self._choices)
        self.accompany = names[(names.index(self.accompany) + step) % len(names)]
        choice = f" Write ‹ {self._choices[self.accompany]} ›"
        self._label.update(Content.assemble(("ctrl+r", "bold $accent"), choice))
