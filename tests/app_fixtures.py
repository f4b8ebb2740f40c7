"""Driving the app with Textual's Pilot."""

import time
from contextlib import asynccontextmanager

import pytest
from textual import events
from textual.keys import key_to_character

from descant_tui.app import DescantApp


class User:
    """Presses keys, waits for the work that they start, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def notices(self):
        return [notice.message for notice in self.app._notifications]

    async def press(self, *keys):
        # Pilot's own `press` sleeps until the processor is idle. The app knows when a key is done.
        for key in keys:
            await self.pilot.pause(0)
            await self.app.on_event(events.Key(key, key_to_character(key)))
            await self.until(lambda: self.app._exit or not self.app._typed)
            await self.settle()
        await self.pilot.pause()
        await self.settle()

    async def enter(self, text):
        """Replace the focused line's text, and press Enter."""
        self.app.focused.value = text
        await self.pilot.pause(0)
        await self.press("enter")

    async def settle(self):
        while self.app.tasks:
            await self.until(lambda: not self.app.tasks, seconds=120)
            await self.pilot.pause()

    async def until(self, condition, seconds=15):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(0.003)


@pytest.fixture
def open_app(session):
    """`async with open_app("library") as user` runs the app on the `session` fixture."""

    @asynccontextmanager
    async def run(screen="compose", size=(80, 24)):
        async with DescantApp(session, screen).run_test(size=size) as pilot:
            user = User(pilot)
            await pilot.pause()
            await user.settle()
            yield user
        for error in user.app.unforeseen:
            raise error

    return run
