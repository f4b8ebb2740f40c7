"""The state of the work at one time, and the history of such states."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.music import Melody
from descant_engine.music.editing import counterparts
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Store


@dataclass(frozen=True)
class Bookmark:
    """Enough to bring a chain back, since a seed always gives the same steps."""

    pitches: list[int]
    """The melody that it began from."""
    variant: int | None
    seed: int
    only: list[int]
    """The notes that it resamples; empty for all that are not locked."""
    iteration: int = 0


@dataclass(frozen=True, eq=False)
class Sketch:
    melody: Melody
    variant: int | None = None
    """The id of the saved melody that this one is, or was made from."""
    settings: Settings = field(default_factory=Settings)
    model: str | None = None
    seed: int | None = None
    """None takes a fresh seed each time."""
    chain: Bookmark | None = None
    action: str = ""
    kept: bool = False
    """Whether the melody is just as its variant was saved."""
    number: int = 0
    """Its place in the history, which no other sketch ever takes."""

    def holding(self, melody: Melody) -> Self:
        """With another melody, which takes over the locks and ends the chain."""
        locks = counterparts(self.settings.locks, self.melody, melody)
        return replace(self.wishing(locks=locks), melody=melody)

    def wishing(self, **settings: object) -> Self:
        """With other settings. They make another target, so the chain ends."""
        return replace(self, settings=replace(self.settings, **settings), chain=None)  # type: ignore[arg-type]


class Sketchbook:
    """Nothing is cached, so the app and a shell on one session see the same sketch."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def current(self) -> Sketch | None:
        row = self._store.row(
            "select s.*, m.name as saved, m.notes = s.notes and m.heading = s.heading as kept"
            " from sketches s left join melodies m on m.id = s.variant"
            " where s.undone = 0 order by s.id desc limit 1"
        )
        if row is None:
            return None
        wishes = json.loads(row["wishes"])
        return Sketch(
            unpack(row | {"name": row["saved"] or row["name"]}),
            row["variant"],
            Settings.from_json(wishes["settings"]),
            wishes["model"],
            wishes["seed"],
            Bookmark(**json.loads(row["chain"])) if row["chain"] else None,
            row["action"],
            bool(row["kept"]),
            row["id"],
        )

    def add(self, sketch: Sketch, action: str) -> None:
        wishes = {"model": sketch.model, "seed": sketch.seed, "settings": asdict(sketch.settings)}
        with self._store.write() as db:
            db.execute("delete from sketches where undone = 1")
            db.execute(
                "insert into sketches (action, variant, wishes, chain, name, heading, notes)"
                " values (:action, (select id from melodies where id = :variant), :wishes, :chain,"
                " :name, :heading, :notes)",
                {
                    "action": action,
                    "variant": sketch.variant,
                    "wishes": json.dumps(wishes),
                    "chain": sketch.chain and json.dumps(vars(sketch.chain)),
                    **pack(sketch.melody),
                },
            )

    def discard(self, sketch: Sketch) -> None:
        with self._store.write() as db:
            db.execute("delete from sketches where id = ?", [sketch.number])

    def file_under(self, sketch: Sketch, variant: int) -> None:
        """Record that a sketch has been saved as a variant."""
        with self._store.write() as db:
            db.execute("update sketches set variant = ? where id = ?", [variant, sketch.number])

    def undo(self) -> str:
        """Returns the action undone."""
        with self._store.write() as db:
            latest = self._store.rows(
                "select id, action from sketches where undone = 0 order by id desc limit 2"
            )
            if len(latest) < 2:
                raise DescantError("There is nothing to undo.")
            db.execute("update sketches set undone = 1 where id = ?", [latest[0]["id"]])
        return str(latest[0]["action"])

    def redo(self) -> str:
        """Returns the action redone."""
        with self._store.write() as db:
            row = self._store.row(
                "select id, action from sketches where undone = 1 order by id limit 1"
            )
            if row is None:
                raise DescantError("There is nothing to redo.")
            db.execute("update sketches set undone = 0 where id = ?", [row["id"]])
        return str(row["action"])
