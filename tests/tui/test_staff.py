"""The staff, read back from the characters on the screen as a musician would read it."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual import events
from textual.color import Color

from descant_engine.formats import typed
from descant_engine.inference import Choices, interpret
from descant_engine.music import Bars, Key, Melody, Meter, Timeline
from descant_tui import themes
from descant_tui.widgets.roll_lines import Palette
from descant_tui.widgets.staff.overlay import Overlay
from descant_tui.widgets.staff.page import Page
from descant_tui.widgets.staff.spacing import SIZES

PALETTE = Palette(themes.DARK.to_color_system().generate(), Color(0, 0, 0))
PLAIN = Overlay({}, {}, {}, "", frozenset(), False, None)
REEL = '"D"DFAF dFAF|"G"GBdB gBdB|"D"FAdA fedc|"A7"BAGF EGFE|'
JIG = '"G"GAB DED|"C"cde gfe|"G"dBG GAB|"D7"AFD D2F|'


def abc(text):
    return interpret(typed.read(text), Choices()).melody


def drawn(melody, width=100, size=SIZES[0]):
    """The lines of each system."""
    return [
        [strip.text for strip in system.strips(PLAIN, PALETTE)]
        for _, system in Page(melody, width, 10**6, size).visible()
    ]


def heads(lines, large):
    """Each notehead's name without its accidental, the sign before it, and the one after."""
    top = next(row for row, line in enumerate(lines) if line[1:3] == "╭╮")
    found = []
    for row, line in enumerate(lines[1:], 1):
        for head in re.finditer("[●○▂]" + "|╭╮(?=.*)" * (not large), line[3:]):
            x = head.start() + 3
            if head[0] != "╭╮" or lines[row + 1][x : x + 2] == "╰╯":
                below = (row - top) * (2 - large) + (head[0] in "▂╭╮")
                octave, letter = divmod(7 * 5 + 3 - below, 7)
                found.append((x, f"{'CDEFGAB'[letter]}{octave}", line[x - 1], line[head.end() + 3]))
    return [each[1:] for each in sorted(found)]


@settings(max_examples=25)
@given(
    notes=st.lists(
        st.tuples(st.integers(60, 86), st.sampled_from([0.25, 0.5, 0.5, 1, 1.5, 2, 3])),
        min_size=1,
        max_size=40,
    ),
    sharps=st.integers(-4, 4),
    meter=st.sampled_from(["4/4", "6/8", "3/4", "7/2"]),
    size=st.sampled_from(SIZES),
    width=st.integers(30, 120),
)
def test_every_note_stands_on_its_line_or_space(notes, sharps, meter, size, width):
    pitches, lengths = map(np.array, zip(*notes, strict=True))
    lengths = lengths.astype(float)
    timeline = Timeline.of(Bars.of(Meter.parse(meter)), Key(sharps))
    melody = Melody("", np.cumsum(lengths) - lengths, lengths, pitches, lengths > 2, timeline)
    systems = drawn(melody, width, size)
    read = [name for lines in systems for name, *_ in heads(lines, size.large)]
    written = [f"{each.letter}{each.octave}" for each in melody.spellings]
    # Tied notes have more heads than one.
    assert len(read) >= len(written) and _runs(read) == _runs(written)
    assert {len(line) for lines in systems for line in lines} == {width}


def _runs(names):
    return [name for name, before in zip(names, [None, *names], strict=False) if name != before]


@pytest.mark.parametrize("size", [SIZES[0], SIZES[-1]])
def test_accidentals_dots_rests_and_signs_are_written(size):
    melody = abc('M:3/4 L:1/8 K:Bb |:"Bb"B3 =B ^c2|z2 (3ded z c/d/|[1"F7"G6:|[2 G4- Gz|]')
    (lines,) = drawn(melody, 100, size)
    first, second, third, *_ = heads(lines, size.large)
    assert (first[::2], second[:2], third[:2]) == (("B4", "•"), ("B4", "♮"), ("C5", "♯"))
    assert lines[0].replace("─", " ").split() == ["1", "Bb", "┌1.F7", "┌2."]
    staff = "\n".join(lines[1:])
    assert [staff.count(sign) for sign in "♭ξ73○"] == [2, 1, 2, 2, 2]
    assert re.search("╘═+╛", staff) and re.search("╰─+╯", staff) and "╂" in staff


def test_a_low_tune_has_the_bass_clef():
    (lines,) = drawn(abc("M:4/4 L:1/4 K:C G,,A,,B,,C,|"))
    top = next(row for row, line in enumerate(lines) if line.startswith("╭╮"))
    assert [row - top for row, line in enumerate(lines) if "●" in line[3:]] == [5, 6, 7, 8]


def test_a_long_melody_is_written_in_passages_that_join(tune):
    melody = tune("C4:3 " + "E4:2 G4:2 " * 150)
    melody = melody.with_timeline(keys=((0.0, Key()), (160.0, Key(-1))))
    systems = drawn(melody)
    read = [name for lines in systems for name, *_ in heads(lines, True)]
    assert read == ["C4", *["E4", "E4", "G4"] * 150]
    numbers = [int(lines[0].split()[0]) for lines in systems]
    assert numbers == sorted(set(numbers)) and 41 in numbers
    assert ["♭" in "".join(lines) for lines in systems] == [number > 40 for number in numbers]


@pytest.fixture
def on_staff(session):
    def put(melody):
        session.studio.set({"model": "B"})
        session.studio.open(melody)
        session.preferences.set("staff view", True)

    return put


@pytest.mark.parametrize("bars", [f"M:4/4 L:1/8 K:D |:{REEL * 2}:|", f"M:6/8 L:1/8 K:G {JIG * 2}"])
@pytest.mark.parametrize(("size", "strains"), [((120, 40), 2), ((200, 60), 4)])
async def test_a_whole_dance_tune_is_in_view(open_app, on_staff, bars, size, strains):
    fields, music = re.split(r"(?<=K:\w) ", bars.replace("|:|", ":|"))
    on_staff(melody := abc(f"{fields} {music * strains}"))
    async with open_app(size=size) as user:
        pane = user.app.screen.roll
        row, last = pane.page.visible()[-1]
        assert last.notes.stop == len(melody) and row + last.height <= pane.size.height


async def test_the_staff_is_one_key_away_and_is_remembered(open_app, session):
    session.studio.set({"model": "B"})
    async with open_app() as user:
        assert "♯" not in user.text
        await user.press("right", "l", "S")
        assert "♯" in user.text and "△" in user.text
    async with open_app() as user:
        assert "♯" in user.text
        await user.press("S")
        assert "♯" not in user.text


async def test_it_follows_the_cursor_the_playhead_and_the_mouse(open_app, on_staff, tune):
    melody = tune("E4 G4 B4 D5 " * 500)
    words = np.array([[f"w{note}"] for note in range(2000)], object)
    on_staff(replace(melody, syllables=words))
    async with open_app() as user:
        screen = user.app.screen
        await user.press("end")
        assert "w1999" in user.text and "▲" in user.text
        await user.press("home", "up")
        lines = user.text.splitlines()
        y = next(y for y, line in enumerate(lines) if "w2 " in line)
        await user.pilot.click(offset=(lines[y].index("w2 "), y - 2))
        await user.pilot.click(offset=(lines[y].index("w3"), y - 2), shift=True)
        assert (screen.state.note, screen.state.selection) == (3, range(2, 4))
        screen.roll.post_message(events.MouseScrollDown(None, 5, 5, 0, 0, 0, False, False, False))
        await user.until(lambda: "w0 " not in user.text)
        screen.transport.poll = lambda: 1001.0
        await user.until(lambda: "w1001" in user.text and "▼" in user.text)


async def test_a_descant_stands_over_its_tune(open_app, on_staff, session):
    (made,) = session.composer.descant(abc(f"M:6/8 L:1/8 K:G {JIG}"), seed=1)
    on_staff(made.melody)
    async with open_app(size=(120, 60)) as user:
        assert len(user.app.screen.roll.page.visible()) * 2 == user.text.count("┃─╭╮")


async def test_a_melody_with_hours_of_silence_stays_on_the_roll(open_app, session, tune):
    session.studio.set({"model": "B"})
    session.studio.open(replace(tune("C4 D4"), onsets=np.array([0.0, 20_000])))
    async with open_app() as user:
        await user.press("S")
        assert "empty bars" in user.notices[-1] and "  C4 " in user.text
