"""A form as a composer writes it: `AABA`, `A A' B4 A`, `|:A:| |:B:|2`."""

import re
from typing import NamedTuple

from descant_engine.errors import DescantError
from descant_engine.wording import counted

SECTION = re.compile(r"(\|?:)?([A-Z])('*)([1-9]\d{0,2})?('*)(:\|?2?)?")


class Section(NamedTuple):
    letter: str
    primes: int = 0
    """A′ is a variation of A, and A″ another."""
    bars: int = 0
    """0 if it is not stated."""
    repeated: bool = False
    """Whether it stands between repeat signs."""
    two_endings: bool = False

    @property
    def name(self) -> str:
        return self.letter + "'" * self.primes


def sections_of(form: str | None) -> list[Section]:
    """There are none in `free` or `base`."""
    if not form or form.strip().lower() in ("free", "base"):
        return []
    text = re.sub(r"[\s,-]", "", re.sub("[′’]", "'", re.sub('[″"]', "''", form.upper())))
    text = text.replace(":|:", ":||:").replace("::", ":||:")
    found = list(SECTION.finditer(text))
    if (
        "".join(each[0] for each in found) != text
        or not found
        or any(bool(m[1]) > bool(m[6]) for m in found)
    ):
        raise DescantError(
            f"'{form}' is not a form. Write free, base, or letters such as"
            " AABA, AA'B4A or |:A:||:B:|."
        )
    return [
        Section(
            m[2], len(m[3] + m[5]), int(m[4] or 0), bool(m[6]), m[0].endswith("2") and bool(m[6])
        )
        for m in found
    ]


def measured(sections: list[Section], bars: int | None, usual: int) -> list[Section]:
    """Each with its length: its own, its letter's, or an equal share of the written bars left."""
    stated = {section.letter: section.bars for section in reversed(sections) if section.bars}
    sections = [s._replace(bars=s.bars or stated.get(s.letter, 0)) for s in sections]
    unstated = sum(not section.bars for section in sections)
    taken = sum(section.bars + section.two_endings for section in sections)
    left = unstated * usual if bars is None else bars - taken
    if not unstated and left:
        raise DescantError(f"The form has {counted(taken, 'bar')}, not {bars}.")
    if unstated and (left < unstated or left % unstated):
        raise DescantError(
            f"{counted(bars or 0, 'bar')} cannot be shared equally by the {len(sections)} sections"
            " of the form. Give each its length, as in A4 A4 B6 A4."
        )
    return [section._replace(bars=section.bars or left // unstated) for section in sections]
