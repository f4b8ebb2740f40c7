"""Keeping quickly typed keys in order."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import TypeVar

from textual import events
from textual.app import App
from textual.dom import DOMNode

T = TypeVar("T")


class TypeAheadApp(App[T]):
    """Holds each key back until the one before it has had its effect.

    Textual sends every waiting key to the focused widget at once, so the letters typed just after
    a key that opens a dialog would act as commands on the screen behind it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._typed: deque[events.Event] = deque()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self._typed.append(event)
        if len(self._typed) == 1:
            await self._deliver()

    async def _deliver(self) -> None:
        route = [self.screen, *(self.focused or self.screen).ancestors_with_self]
        await super().on_event(self._typed[0])
        self._following = asyncio.create_task(self._follow(route))

    async def _follow(self, route: list[DOMNode]) -> None:
        # Once for the key, and once for the messages that it gives rise to.
        for node in route * 2:
            await _caught_up(node)
        for screen in self.screen_stack[-1:]:
            await _caught_up(screen)
        self.call_later(self._deliver_next)

    async def _deliver_next(self) -> None:
        self._typed.popleft()
        if self._typed:
            await self._deliver()


async def _caught_up(node: DOMNode) -> None:
    """Wait for a node to handle the messages that it has, but not for one that is stuck or gone."""
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(reached.wait(), 0.25)
