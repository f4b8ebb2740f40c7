"""What a key costs the app's own thread, on the staff and on the roll, in a reel of 2,000 notes.

uv run python benchmarks/staff.py
"""

import asyncio
import tempfile
import time

import numpy as np
from baseline import report
from textual import events

from descant_sessions import Session
from descant_tui.app import DescantApp

REEL = "M:4/4 L:1/8 K:D " + '"D"DFAF dFAF|"G"GBdB gBdB|"D"FAdA fedc|"A7"BAGF EGFE|' * 63
KEYS = {
    "move": ["right"],
    "next bar": ["pagedown"],
    "edit": ["up", "down"],
    "leap": ["end", "home"],
}


async def cost(pilot, key):
    began = time.thread_time()
    pilot.app.post_message(events.Key(key, None))
    await asyncio.sleep(0.1)
    spent = time.thread_time() - began
    while pilot.app.tasks:
        await asyncio.sleep(0.05)
    await pilot.pause()
    return spent


async def measure(session, size, staff):
    session.preferences.set("staff view", staff)
    async with DescantApp(session).run_test(size=size) as pilot:
        await cost(pilot, "home")
        for name, keys in KEYS.items():
            costs = [await cost(pilot, key) for key in (keys * 10)[:10]]
            view = "staff" if staff else "roll"
            report(f"{size[0]}x{size[1]}, {view}: {name}, median", np.median(costs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Session(f"{folder}/session.db") as session:
        session.studio.set({"model": "B"})
        session.studio.open(session.melodies.find(REEL))
        for size in (80, 24), (200, 60):
            for staff in False, True:
                asyncio.run(measure(session, size, staff))
