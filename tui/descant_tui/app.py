"""The frame around the five screens, and what it does for them."""

import asyncio
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from textual.binding import ActiveBinding, Binding, BindingType
from textual.reactive import var

from descant_engine.errors import DescantError
from descant_engine.music import Melody
from descant_engine.sound import Playback
from descant_sessions import Session
from descant_sessions.sound import NO_SOUND
from descant_tui import tasks, themes
from descant_tui.keys import key_name
from descant_tui.screens.base import DescantScreen, MelodySent, ModelSent
from descant_tui.widgets.frame import SCREENS
from descant_tui.working import WorkingApp

if TYPE_CHECKING:
    from descant_engine.inference import Reading

LOCKED_OUT = {"show", "command_line", "command_palette", "sound", "leave"}


def _load(name: str) -> DescantScreen:
    module = import_module(f"descant_tui.screens.{name}")
    screen: DescantScreen = getattr(module, f"{name.title()}Screen")()
    return screen


class DescantApp(WorkingApp):
    """Exits with a path when the user asks for another session."""

    TITLE = "Descant"
    ENABLE_COMMAND_PALETTE = False  # Textual's own fails on keys typed while it fills.
    MODES: ClassVar = {name: partial(_load, name) for name in SCREENS}
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(number), f"show('{name}')", f"Go to {name.title()}", show=False)
            for number, name in enumerate(SCREENS, 1)
        ),
        Binding("colon", "command_line", "Type a shell command", show=False),
        Binding("question_mark,f1", "help", "Explain the focused pane", show=False),
        Binding("escape", "cancel", "Cancel the work in progress", show=False, priority=True),
        Binding("ctrl+o", "sound", "Choose the output, instrument and tempo", show=False),
        Binding("ctrl+t", "toggle_dark", "Switch between light and dark", show=False),
        Binding("ctrl+p", "command_palette", "Search this screen's actions", show=False),
        Binding("q", "leave", "Quit", show=False),
        Binding("ctrl+q", "quit", "Quit", show=False, priority=True),
        Binding("ctrl+c", "quit", "Quit", show=False),
    ]
    CSS = themes.CSS

    model: var[str] = var("")
    """What the header says of the model in use."""
    sound_status: var[str] = var("")
    locked: var[bool] = var(False, bindings=True)
    """While true, the header names no model and nothing leads off the current screen."""

    def __init__(
        self,
        session: Session,
        start: str = "compose",
        opened: tuple[str, Sequence["Reading"]] | None = None,
    ) -> None:
        """`opened` is a file that was named on the command line, with what was read from it."""
        super().__init__()
        self.session = session
        self._start, self._opened = start, opened
        self._reported: Playback | None = None
        self._said_no_sound = False
        self._trouble = ""
        self.animation_level = "none"
        session.progress = tasks.report

    async def on_mount(self) -> None:
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        theme = self.session.preferences.get("theme")
        self.theme = theme if theme in self.available_themes else themes.DARK.name
        self.watch(self, "theme", self._remember_theme, init=False)
        await self.action_show(self._start)
        self.call_after_refresh(self.refresh_sound)
        self.set_interval(0.25, self._check_playback)
        self.set_interval(1, self._check_session)
        self.session.store.wait_briefly()
        if self._opened:
            self._introduce(*self._opened)

    def on_unmount(self) -> None:
        self.session.store.wait_briefly(False)
        self.session.sound.stop()

    def send_to_compose(self, melody: Melody, name: str | None = None) -> None:
        """Go to Compose with a melody. `name` is how `session.melodies` finds it, if it can."""
        self.call_later(self._tell_compose, MelodySent(melody, name))

    def compose_with(self, model: str) -> None:
        self.call_later(self._tell_compose, ModelSent(model))

    def refresh_sound(self) -> None:
        sound = self.session.sound

        async def look() -> None:
            with self.plain_errors():
                where = await asyncio.to_thread(lambda: sound.where)
                self.sound_status = where + (f" · ♩={sound.tempo:g}" if sound.tempo else "")

        self.run_worker(look, name="Finding an output")  # type: ignore[arg-type]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cancel":
            return not self.screen.is_modal and any(not task.cancelled for task in self.tasks)
        return not (self.locked and action in LOCKED_OUT)

    def action_command_palette(self) -> None:
        """Offer whatever a key would do just now."""
        from descant_tui.dialogs import Choose

        left_out = {"command_palette", "screen.copy_text", "app.focus_next", "app.focus_previous"}
        offered: dict[str, ActiveBinding] = {}
        for active in self.screen.active_bindings.values():
            title = active.binding.tooltip or active.binding.description
            if active.enabled and title and active.binding.action not in left_out:
                offered.setdefault(title, active)

        def do(title: str) -> None:
            self.call_later(self.run_action, offered[title].binding.action, offered[title].node)

        keys = {title: key_name(active.binding) for title, active in offered.items()}
        self.ask(Choose("This screen's actions", keys), do)

    async def action_show(self, name: str) -> None:
        if name != self.current_mode:
            self.session.sound.stop()
            await self.switch_mode(name)
        self.reload()

    def reload(self) -> None:
        """Have the current screen catch up with the session."""
        screen = self.screen_stack[0]
        if isinstance(screen, DescantScreen):
            with self.plain_errors():
                screen.reload()

    def action_command_line(self) -> None:
        from descant_tui.dialogs.command_line import CommandLine

        # Installed, so that its transcript and history outlast each visit.
        if not self.is_screen_installed("command line"):
            self.install_screen(CommandLine(), "command line")
        self.push_screen("command line")

    def action_help(self) -> None:
        from descant_tui.dialogs.help import Help

        self.push_screen(Help(self.focused or self.screen, everywhere=not self.locked))

    def action_sound(self) -> None:
        from descant_tui.dialogs.sound import sound_form

        sound = self.session.sound
        self.run_task(
            "Looking for outputs",
            sound.outputs,
            lambda found: self.push_screen(
                sound_form(sound, found), lambda _: self.refresh_sound()
            ),
            group="outputs",
        )

    def action_toggle_dark(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_leave(self) -> None:
        self.exit()

    async def _tell_compose(self, message: MelodySent | ModelSent) -> None:
        await self.action_show("compose")
        self.get_screen_stack("compose")[0].post_message(message)

    def _introduce(self, source: str, readings: Sequence["Reading"]) -> None:
        """Ask which of a file's tunes is wanted, or say what was guessed about its only one."""
        from descant_tui.dialogs import Choose
        from descant_tui.narration import about_reading

        def chosen(number: str) -> None:
            melody = readings[int(number) - 1].melody
            self.send_to_compose(melody, f"{source}#{melody.name}")

        if readings[1:]:
            tunes = {str(n): reading.melody.name for n, reading in enumerate(readings, 1)}
            self.ask(Choose("Which melody?", tunes), chosen)
            return
        if news := about_reading(readings[0]):
            self.notify(news, timeout=8)

    def _remember_theme(self, theme: str) -> None:
        with self.plain_errors():
            self.session.preferences.set("theme", theme)

    def _check_session(self) -> None:
        """Say when the file is moved or another program holds it, and catch up when it is back."""
        before, self._trouble = self._trouble, ""
        try:
            self.session.store.check()
        except DescantError as error:
            self._trouble = str(error)
        if self._trouble and self._trouble != before:
            self.notify(self._trouble, severity="error", timeout=60)
        elif before and not self._trouble:
            self.clear_notifications()
            self.notify("The session is back.")
            self.reload()

    def _check_playback(self) -> None:
        sound = self.session.sound
        if not (playback := sound.playback) or playback is self._reported:
            return
        if playback.error:
            self._reported = playback
            self.complain(playback.error)
            self.refresh_sound()
        elif not sound.audible and not self._said_no_sound:
            self._said_no_sound = True
            self.notify(NO_SOUND, severity="warning")
