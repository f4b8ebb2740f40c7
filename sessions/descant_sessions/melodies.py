"""Finding the melody that a user names."""

from typing import TYPE_CHECKING

from descant_engine.errors import unknown
from descant_engine.music import Melody
from descant_sessions.packing import unpack

if TYPE_CHECKING:
    from descant_sessions.session import Session


class Melodies:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def find(self, name: str | Melody) -> Melody:
        """The melody that a saved name or `corpus/name` stands for."""
        if isinstance(name, Melody):
            return name
        if row := self._session.store.row("select * from melodies where name = ?", name):
            return unpack(row)
        corpus, _, title = name.partition("/")
        melodies = {melody.name: melody for melody in self._session.corpora.melodies(corpus)}
        if title not in melodies:
            raise unknown("melody", name, (f"{corpus}/{other}" for other in melodies))
        return melodies[title]
