"""The list of models, and their figures side by side."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget

from descant_engine.model.systems import SYSTEMS
from descant_tui.screens.library.named_list import Deleter, NamedList, Renamer

if TYPE_CHECKING:
    from descant_sessions.models import ModelEntry


class ModelList(NamedList):
    HELP = """
    **Models.** The lettered ones are built in, on the chorales. *Bits* is the mean surprise of a
    note in melodies that the model has not seen, by ten-fold cross-validation. Lower is better,
    and figures compare only within one corpus.
    """
    KIND = "model"
    LOSS = "The melodies that it composed are kept."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Use", tooltip="Compose with it"),
        Binding("v", "measure", "Validate", tooltip="Cross-validate it"),
        Binding("a", "measure_all", "All", tooltip="Cross-validate all that have no figure"),
    ]

    def __init__(self) -> None:
        super().__init__("Models", "Name", "Corpus", "System", ">Bits")
        self.entries: Sequence[ModelEntry] = ()

    def load(self) -> None:
        session = self.app.session
        # The first use of `session.models` imports numba, so that too belongs in the thread.
        self.app.run_task(
            "Reading the library",
            lambda: session.models.entries(),
            self._loaded,
            failed=self.unloaded,
            group="library models",
        )

    def renamer(self) -> Renamer | None:
        return self.app.session.models.rename if self.deleter() else None

    def deleter(self) -> Deleter | None:
        entry = self.entries[self.cursor]
        on_chorales = entry.corpus == "chorales" and SYSTEMS.get(entry.name) == entry.system
        built_in = on_chorales or entry.system.shipped
        return None if built_in else self.app.session.models.delete

    def action_measure(self) -> None:
        self.measure([self.current] if self.current else [])

    def action_measure_all(self) -> None:
        self.measure(
            [e.name for e in self.entries if e.bits_per_note is None and not e.system.shipped]
        )

    def measure(self, names: list[str]) -> None:
        """One after another, so that each figure shows as soon as it is known."""

        def measured(_: float) -> None:
            self.load()
            self.measure(names[1:])

        if names:
            work = partial(self.app.session.models.measure, names[0])
            self.app.run_task(f"Cross-validating {names[0]}", work, measured, group="measuring")

    def _loaded(self, entries: Sequence["ModelEntry"]) -> None:
        self.entries = entries
        self.fill([(e.name, e.corpus, e.system.name, _figure(e)) for e in entries])


class ModelComparison(Widget):
    """The current model's recipe, under a bar for each model of the same corpus."""

    DEFAULT_CSS = "ModelComparison { padding: 0 1; }"

    def __init__(self, models: ModelList) -> None:
        super().__init__(classes="pane")
        self._models = models
        self.border_title = "Bits a note: lower is better"

    def render(self) -> Content:
        if not self._models.rows:
            return Content("")
        chosen = self._models.entries[self._models.cursor]
        rivals = [entry for entry in self._models.entries if entry.corpus == chosen.corpus]
        rivals.sort(key=lambda entry: entry.bits_per_note or float("inf"))
        longest = max(entry.bits_per_note or 0 for entry in rivals)
        label = min(14, max(len(entry.name) for entry in rivals))
        room = self.size.width - label - 9
        lines: list[Content | str] = [
            Content.styled(f"On {chosen.corpus}, cross-validated", "$foreground 60%"),
            "",
        ]
        for entry in rivals:
            name = Content(entry.name).truncate(label, ellipsis=True, pad=True)
            bar = Content.styled("not measured: v or a", "$foreground 50%")
            if entry.bits_per_note:
                bar = Content.assemble(
                    ("▆" * round(room * entry.bits_per_note / longest), _ink(entry is chosen)),
                    f" {_figure(entry)}",
                )
            lines.append(Content.assemble("▸ " if entry is chosen else "  ", name, " ", bar))
        system = chosen.system
        bound = "unbounded" if system.order_bound is None else f"at most {system.order_bound}"
        lines += [
            "",
            Content.styled(f"{chosen.name}: system {system.name}", "bold"),
            f"Memory {system.memory}, rhythm {system.rhythm}, order {bound}.",
            "",
            ", ".join(system.viewpoints.split()),
        ]
        return Content("\n").join(
            Content(line) if isinstance(line, str) else line for line in lines
        )


def _ink(chosen: bool) -> str:
    return "$accent" if chosen else "$primary"


def _figure(entry: "ModelEntry") -> str:
    return "–" if entry.bits_per_note is None else f"{entry.bits_per_note:.3f}"
