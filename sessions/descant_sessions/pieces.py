"""Saved melodies, grouped by the piece that they are versions of."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from descant_engine.errors import DescantError
from descant_engine.formats import READERS
from descant_engine.plain_text import plain
from descant_sessions.saved import Saved

UNNAMED = re.compile(r"melody(-\d+)?")
"""Tunes composed from nothing. Each becomes a piece once it is named or worked on."""


class Version(NamedTuple):
    name: str
    starred: bool
    created: datetime | None
    title: str = ""
    key: str = ""
    meter: str = ""
    model: str = ""
    base: str = ""
    """The melody or the file that it was made from."""


@dataclass(frozen=True)
class SavedPiece:
    name: str
    versions: Sequence[Version]
    """The newest first."""

    def narrowed(self, words: str = "", starred: bool = False) -> "SavedPiece":
        """With only the versions that have every word, in any of the things known about them."""
        if not ((wanted := plain(words).casefold().split()) or starred):
            return self

        def fits(one: Version) -> bool:
            day = f"{one.created:%F %B}" if one.created else ""
            known = f"{self.name} {one.name} {one.title} {one.key} {one.meter} {one.model} {day}"
            return one.starred >= starred and all(word in known.casefold() for word in wanted)

        return replace(self, versions=[*filter(fits, self.versions)])


def by_piece(saved: Sequence[Saved]) -> list[SavedPiece]:
    """From all the saved melodies, oldest first, to their pieces, the last worked on first."""
    versions = {one.name: _version(one) for one in saved}
    roots = _roots(saved)
    developed = {root for name, root in roots.items() if name != root}
    groups = defaultdict[tuple[str, str], list[Version]](list)
    pieces = _pieces([versions[name] for name in dict.fromkeys(roots.values())], developed)
    for name in reversed(versions):
        groups[pieces[roots[name]]].append(versions[name])
    return [SavedPiece(name, group) for (name, _), group in groups.items()]


def _roots(saved: Sequence[Saved]) -> dict[str, str]:
    """For each melody, the saved one that its line began with."""
    parents = {one.name: one.parent or one.saved_base for one in saved}
    roots: dict[str, str] = {}
    for name in parents:
        line = {name: None}
        while name not in roots and (parent := parents[name]) and parent not in line:
            line[name := parent] = None
        roots |= dict.fromkeys(line, roots.get(name, name))
    return roots


def _pieces(roots: Sequence[Version], developed: Set[str]) -> dict[str, tuple[str, str]]:
    """For each root, its piece's name, and what tells that piece from others of that name."""
    # A shell may have named a file by the end of its path only.
    opened = {
        "/".join(parts[start:]): (root.name, root.base)
        for root in reversed(roots)
        if not root.model and (parts := root.base.split("/"))[-1]
        for start in range(len(parts))
    }
    opened |= {root.base: (root.name, root.base) for root in reversed(roots) if not root.model}

    def piece(root: Version) -> tuple[str, str]:
        if root.base:
            path = PurePath(root.base)
            name = path.stem if path.suffix.lower() in READERS else path.name
            return opened.get(root.base, (name, root.base))
        if root.model and root.name not in developed and UNNAMED.fullmatch(root.name):
            return f"new {root.model} tunes", ""
        return root.name, ""

    return {root.name: piece(root) for root in roots}


def _version(saved: Saved) -> Version:
    version = Version(saved.name, saved.starred, saved.created)
    with suppress(DescantError):  # A damaged melody is listed too, so that it can be deleted.
        origin, melody = saved.origin, saved.unaccompanied
        return version._replace(
            title=melody.header.title,
            key=str(melody.key),
            meter=str(melody.meter),
            model=plain(str(origin.get("model") or origin.get("harmoniser") or "")),
            base=plain(str(origin.get("base") or origin.get("source") or "")),
        )
    return version
