"""What comes before the music in MusicXML: title and credits, as data and as printed text."""

from textwrap import wrap
from xml.etree.ElementTree import Element

from descant_engine.formats.layout import WrittenStaff, one_line, title
from descant_engine.formats.notation import CREATOR
from descant_engine.formats.xml_elements import child, fill
from descant_engine.music import Score

WIDTH, HEIGHT, MARGIN = 1200, 1697, 80
"""A4, in tenths of a staff space."""
PRINTED = {
    "subtitle": ("", "center", HEIGHT - 140, 14),
    "lyricist": ("Words: ", "left", HEIGHT - 180, 10),
    "composer": ("", "right", HEIGHT - 180, 10),
    "arranger": ("Arr. ", "right", HEIGHT - 205, 10),
    "rights": ("", "center", MARGIN, 8),
}
"""For each role: what introduces it, its side of the page, its height and its size in points."""
LETTERS = 48
"""As many as fit on half the width of the page."""
CHOIR = ("soprano", "alto", "tenor", "bass")


def write_header(root: Element, score: Score) -> None:
    credits = [(one_line(role), one_line(text)) for role, text in score.header.credits]
    verses = [one_line(line) for line in score.header.verses]
    fill(child(root, "work"), work_title=title(score))
    about = child(root, "identification")
    # There is room for only one <source>, so any others are listed with the creators.
    source = next((credit for credit in credits[::-1] if credit[0] == "source"), None)
    for credit in credits:
        if credit[0] != "rights" and credit is not source:
            child(about, "creator", credit[1], type=credit[0])
    for role, text in credits:
        fill(about, rights=text if role == "rights" else None)
    fill(child(about, "encoding"), software=CREATOR)
    fill(about, source=source and source[1])
    if verses:
        fields = child(about, "miscellaneous")
        for line in verses:
            child(fields, "miscellaneous-field", line, name="verse")

    defaults = child(root, "defaults")
    fill(child(defaults, "scaling"), millimeters=7, tenths=40)
    page = fill(child(defaults, "page-layout"), page_height=HEIGHT, page_width=WIDTH)
    margins = {f"{side}_margin": MARGIN for side in ("left", "right", "top", "bottom")}
    fill(child(page, "page-margins", type="both"), **margins)
    _credit(root, "title", title(score), "center", HEIGHT - MARGIN, 22)
    if verses:
        _credit(root, None, "\n".join(verses), "center", MARGIN + 30, 10)
    for role, (lead, side, y, size) in PRINTED.items():
        if texts := [text for each, text in credits if each == role]:
            lines = wrap(lead + "; ".join(texts), 2 * LETTERS if side == "center" else LETTERS)
            _credit(root, role, "\n".join(lines), side, y, size)


def write_part_list(root: Element, instruments: list[list[WrittenStaff]]) -> None:
    listed = child(root, "part-list")
    sung = [staves[0].name.lower().startswith(CHOIR) for staves in instruments]
    choir = len(sung) > 2 and all(sung[1:])
    if choir:
        group = child(listed, "part-group", type="start", number=1)
        fill(group, group_symbol="bracket", group_barline="no")
    for number, (staff, *lower) in enumerate(instruments, 1):
        part = child(listed, "score-part", id=f"P{number}")
        shown = len(instruments) > 1
        name = staff.instrument if lower else staff.name or "Melody" * (not shown)
        child(part, "part-name", name, print_object=None if shown else "no")
        if staff.program is not None:
            fill(child(part, "score-instrument", id=f"P{number}-I1"), instrument_name=name)
            fill(child(part, "midi-instrument", id=f"P{number}-I1"), midi_program=staff.program + 1)
    if choir:
        child(listed, "part-group", type="stop", number=1)


def _credit(root: Element, role: str | None, text: str, side: str, y: int, size: int) -> None:
    child(
        fill(child(root, "credit", page=1), credit_type=role),
        "credit-words",
        text,
        default_x={"left": MARGIN, "center": WIDTH // 2, "right": WIDTH - MARGIN}[side],
        default_y=y,
        font_size=size,
        justify=side,
        valign="top" if y > HEIGHT / 2 else "bottom",
    )
