"""The built-in corpora. They are read once, and cached in the user's folder for all sessions."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path

from descant_engine import built_in
from descant_engine.errors import DescantError, unknown
from descant_engine.music import Melody
from descant_engine.parallel import map_processes
from descant_engine.progress import Progress
from descant_sessions import cache
from descant_sessions.damage import FAULTS
from descant_sessions.packing import pack, pack_accompaniment, unpack, unpack_accompaniment
from descant_sessions.store import Row

ABOUT = {
    "chorales": "Sopranos of Bach's chorales, BWV 253-438",
    "essen": "Folk songs of the Essen collection, for non-commercial use only",
}


def covers(corpus: str) -> bool:
    return corpus == "chorales" or corpus.partition(":")[0] == "essen"


def collections() -> list[str]:
    return sorted({f"essen:{built_in.essen_collection(book)}" for book in built_in.essen_books()})


def melodies(
    corpus: str, progress: Progress, accompanied: bool = True, name: str | None = None
) -> list[Melody]:
    """`chorales`, `essen`, or some of Essen's collections, as in `essen:erk,kinder`.

    With a name, only that melody, without reading all of Essen for it.
    """

    def unpacked(rows: list[Row]) -> list[Melody]:
        wanted = [row for row in rows if name in (None, row["name"])]
        wanted = [row | {"notes": b64decode(row["notes"])} for row in wanted]
        return unpack(wanted, unpack_accompaniment if accompanied else None)

    books, found = _books(corpus), {}
    if name and (book := name.rpartition("-")[0]) in books:
        books = [book]
    for book in books:
        with suppress(OSError, DescantError, *FAULTS):
            found[book] = unpacked(json.loads(_file(book).read_bytes()))
    missing = [book for book in books if book not in found]
    for book, read in zip(missing, _read(missing, progress), strict=True):
        rows = [_row(melody) for melody in read]
        cache.keep(_file(book), json.dumps(rows))
        found[book] = unpacked(rows)
    return [melody for book in books for melody in found[book]]


def size(corpus: str, progress: Progress) -> tuple[int, int | None]:
    """Melodies and notes. Essen is not read just to count its notes."""
    books = _books(corpus)
    if corpus == "chorales" or all(_file(book).exists() for book in books):
        found = melodies(corpus, progress, accompanied=False)
        return len(found), sum(map(len, found))
    return sum(len(built_in.essen_tunes(book)) for book in books), None


def _books(corpus: str) -> list[str]:
    """The units in which a corpus is cached."""
    if corpus == "chorales":
        return [corpus]
    wanted = [name.strip().lower() for name in corpus.partition(":")[2].split(",") if name]
    books = {
        book: {book.lower(), built_in.essen_collection(book)} for book in built_in.essen_books()
    }
    for name in wanted:
        if not any(name in names for names in books.values()):
            raise unknown("collection", f"essen:{name}", collections())
    return [book for book, names in books.items() if not wanted or names & set(wanted)]


def _read(books: list[str], progress: Progress) -> list[list[Melody]]:
    if books == ["chorales"]:
        task = "Reading the chorales"
        return [map_processes(built_in.chorale, built_in.CHORALES, task, progress)]
    return map_processes(built_in.essen, books, "Reading Essen", progress) if books else []


def _row(melody: Melody) -> Row:
    row, others = pack(melody), melody.accompaniment
    notes = b64encode(row["notes"]).decode()
    return row | {"notes": notes, "accompaniment": others and pack_accompaniment(others)}


def _file(book: str) -> Path:
    scores = cache.edition(built_in.corpus_folder().parent, "_version.py")
    readers = cache.edition(
        cache.ENGINE,
        "built_in.py",
        "formats/**/*.py",
        "inference/*.*",
        "music/*.py",
        "harmony/*.py",
        "harmony/weights/*.npz",
        "plain_text.py",
    )
    return cache.cache_file(f"melodies-{scores ^ readers:08x}", f"{book}.json")
