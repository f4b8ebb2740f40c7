"""Take a picture of the app, after pressing some keys.

    uv run --group docs python docs/screenshot.py docs/compose.png --size 110x32 right right wait:2

A key is Textual's name for it, `type:TEXT`, or `wait:SECONDS`. The session is $DESCANT_SESSION,
or else a new one. `photograph` does the same for an app that a test or script is driving.
"""

import argparse
import asyncio
import os
import re
import tempfile
from pathlib import Path

import resvg_py

from descant_sessions import Session
from descant_tui import themes
from descant_tui.app import DescantApp

FONT = "DejaVu Sans Mono"


def photograph(app, path):
    svg = re.sub(r"font-family: [^;]+;", f"font-family: {FONT};", app.export_screenshot())
    # At this size the font's blocks and lines fill their cells, and join as they do in a terminal.
    svg = svg.replace("font-size: 20px", "font-size: 21.2px")
    Path(path).write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg, monospace_family=FONT)))


async def settle(pilot):
    await pilot.pause()
    while pilot.app.tasks:
        await pilot.pause(0.05)
    await pilot.pause(0.1)


async def shoot(session, options):
    app = DescantApp(session, options.screen)
    size = tuple(map(int, options.size.split("x")))
    async with app.run_test(size=size, notifications=True) as pilot:
        app.theme = (themes.LIGHT if options.light else themes.DARK).name
        await settle(pilot)
        for key in options.keys:
            verb, _, argument = key.partition(":")
            if verb == "wait":
                await pilot.pause(float(argument))
            else:
                await pilot.press(*(argument if verb == "type" else [key]))
                await settle(pilot)
        photograph(app, options.picture)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("keys", nargs="*")
    parser.add_argument("--size", default="80x24")
    parser.add_argument("--screen", default="compose")
    parser.add_argument("--light", action="store_true")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        path = os.environ.get("DESCANT_SESSION") or Path(folder) / "session.db"
        with Session(path) as session:
            asyncio.run(shoot(session, options))


if __name__ == "__main__":
    main()
