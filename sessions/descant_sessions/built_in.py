"""The built-in corpora. They are read once, and cached in the user's folder for all sessions."""

import json
from contextlib import suppress
from pathlib import Path

from descant_engine import built_in
from descant_engine.errors import DescantError, unknown
from descant_engine.music import Melody
from descant_engine.parallel import map_processes
from descant_engine.progress import Progress
from descant_sessions import cache
from descant_sessions.packing import from_json, to_json

ABOUT = {
    "chorales": "Sopranos of Bach's chorales, BWV 253-438",
    "essen": "Folk songs of the Essen collection, for non-commercial use only",
}


def covers(corpus: str) -> bool:
    return corpus == "chorales" or corpus.partition(":")[0] == "essen"


def collections() -> list[str]:
    return sorted({f"essen:{built_in.essen_collection(book)}" for book in built_in.essen_books()})


def melodies(corpus: str, progress: Progress) -> list[Melody]:
    """`chorales`, `essen`, or some of Essen's collections, as in `essen:erk,kinder`."""
    shelves = {shelf: _cached(shelf) for shelf in _shelves(corpus)}
    missing = [shelf for shelf, found in shelves.items() if found is None]
    if missing == ["chorales"]:
        read = map_processes(built_in.chorale, built_in.CHORALES, "Reading the chorales", progress)
        shelves["chorales"] = _keep("chorales", read)
    elif missing:
        books = map_processes(built_in.essen, missing, "Reading Essen", progress)
        shelves |= {book: _keep(book, read) for book, read in zip(missing, books, strict=True)}
    return [melody for shelf in shelves.values() for melody in shelf or ()]


def melody(corpus: str, name: str, progress: Progress) -> Melody | None:
    """One melody, without reading all of Essen for it."""
    if (book := name.rpartition("-")[0]) in _shelves(corpus):
        corpus = f"essen:{built_in.essen_collection(book)}"
    return next((melody for melody in melodies(corpus, progress) if melody.name == name), None)


def size(corpus: str, progress: Progress) -> tuple[int, int | None]:
    """Melodies and notes. Essen is not read just to count its notes."""
    shelves = _shelves(corpus)
    if corpus == "chorales" or all(_file(shelf).exists() for shelf in shelves):
        found = melodies(corpus, progress)
        return len(found), sum(map(len, found))
    return sum(len(built_in.essen_tunes(book)) for book in shelves), None


def _shelves(corpus: str) -> list[str]:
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


def _cached(shelf: str) -> list[Melody] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, DescantError):
        return [from_json(row) for row in json.loads(_file(shelf).read_bytes())]
    return None


def _keep(shelf: str, read: list[Melody]) -> list[Melody]:
    cache.keep(_file(shelf), json.dumps([to_json(melody) for melody in read]))
    return read


def _file(shelf: str) -> Path:
    scores = cache.edition(built_in.corpus_folder().parent, "_version.py")
    readers = cache.edition(
        cache.ENGINE, "built_in.py", "formats/*.py", "inference/*.*", "music/*.py"
    )
    return cache.cache_file(f"corpora-{scores ^ readers:08x}", f"{shelf}.json")
