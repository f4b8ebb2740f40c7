"""The lines above and below every screen."""

from typing import TYPE_CHECKING

from textual import events, getters
from textual.content import Content
from textual.geometry import Size
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from descant_tui.keys import key_name
from descant_tui.tasks import Task

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

SCREENS = ("compose", "library", "voices", "rate", "results")
SMALLEST = Size(60, 16)


class FrameLine(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "FrameLine { height: 1; background: $panel; text-wrap: nowrap; }"

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def redraw(self) -> None:
        self.refresh()

    def spread(self, left: Content, right: Content) -> Content:
        """One text at each end of the line. The left one gives way."""
        room = max(0, self.size.width - right.cell_length)
        return left.truncate(room, ellipsis=True, pad=True) + right


class HeaderLine(FrameLine):
    """The tabs, the model in use, and where the sound goes."""

    DEFAULT_CSS = "HeaderLine { dock: top; }"

    def on_mount(self) -> None:
        for name in ("model", "sound_status", "locked"):
            self.watch(self.app, name, self.redraw, init=False)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.app.run_action(action)

    def render(self) -> Content:
        app, width = self.app, self.size.width
        title = Content.styled(" Descant ", "bold $accent")
        sound = self._sound(max(18, width // 3))
        if app.locked:
            return self.spread(title, sound + " ")
        # As room runs out, the title goes, then the model's corpus, then the end of the output's
        # name, then the names of the other screens.
        tabs, model = self._tabs(" {} "), Content(app.model.rpartition(" · ")[2])
        short = self._sound(max(12, width - tabs.cell_length - model.cell_length - 6))
        for left, named, heard in (
            (title + tabs, Content(app.model), sound),
            (tabs, Content(app.model), sound),
            (tabs, model, short),
            (self._tabs(" "), model.truncate(width // 4, ellipsis=True), short),
        ):
            status = "  " + named + " · " * bool(named) + _clickable(heard, "app.sound") + " "
            if left.cell_length + status.cell_length <= width:
                break
        return self.spread(left, status)

    def _sound(self, room: int) -> Content:
        output, *tempo = self.app.sound_status.partition(" · ♩")
        ending = "".join(tempo)
        return Content(f"♪ {output}").truncate(room - len(ending), ellipsis=True) + ending

    def _tabs(self, label: str) -> Content:
        tabs = []
        for number, name in enumerate(SCREENS, 1):
            if name == self.app.current_mode:
                tab = Content.styled(f" {number} {name.title()} ", "bold $background on $primary")
            else:
                tab = Content.assemble((f" {number}", "bold $primary"), label.format(name.title()))
            tabs.append(_clickable(tab, f"app.show('{name}')"))
        return Content("").join(tabs)


class KeysLine(FrameLine):
    """As many of the keys as fit or, while a task runs, its progress."""

    DEFAULT_CSS = "KeysLine { dock: bottom; }"

    def __init__(self, bare: bool = False) -> None:
        super().__init__()
        self._bare = bare
        self._shown: Task | None = None
        self._seen: Task | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())
        self.watch(self.app, "locked", self.redraw, init=False)
        self.set_interval(0.1, self._follow_tasks)

    def render(self) -> Content:
        if self._shown:
            return self._progress(self._shown)
        fixed = [(":", "command")] * (not self.app.locked) + [("?", "help")]
        right = Content("").join(_hint(*hint) for hint in fixed if not self._bare)
        keys: dict[str, list[str]] = {}
        seen = set()
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled and binding.action not in seen:
                seen.add(binding.action)
                label = binding.group.description if binding.group else binding.description
                keys.setdefault(label, []).append(key_name(binding))
        left = Content("")
        for label, names in keys.items():
            hint = _hint("/".join(dict.fromkeys(names)), label)
            if (left + hint + right).cell_length <= self.size.width:
                left += hint
        return self.spread(left, right)

    def _follow_tasks(self) -> None:
        # A task appears at its second sighting, so that a quick one does not flicker.
        task = self.app.tasks[-1] if self.app.tasks else None
        shown = task if task is self._seen or self._shown else None
        if shown or self._shown:
            self.refresh()
        self._seen, self._shown = task, shown

    def _progress(self, task: Task) -> Content:
        left = Content.styled(f" {'Cancelling' if task.cancelled else task.title}… ", "bold")
        if task.total > 1:
            filled = min(20, 20 * task.done // task.total)
            left += Content.assemble(
                ("━" * filled, "$accent"),
                ("─" * (20 - filled), "$foreground 30%"),
                f" {task.done:,} of {task.total:,}",
            )
        return self.spread(left, _hint("esc", "cancel"))


class TooSmall(Static):
    """Covers a screen that has no room for its panes."""

    DEFAULT_CSS = """
    TooSmall {
        display: none; overlay: screen; position: absolute; offset: 0 -1;
        width: 100vw; height: 100vh; background: $background;
        content-align: center middle; text-align: center;
    }
    """

    def fit(self, size: Size) -> None:
        self.display = size.width < SMALLEST.width or size.height < SMALLEST.height
        if self.display:
            self.update(f"Too small: Descant needs {SMALLEST.width}×{SMALLEST.height}.")


def _hint(key: str, label: str) -> Content:
    return Content.assemble((f" {key}", "bold $accent"), f" {label[:1].lower()}{label[1:]} ")


def _clickable(text: Content, action: str) -> Content:
    return text.stylize(Style.from_meta({"action": action}))
