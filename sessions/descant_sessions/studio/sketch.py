"""The state of the work at one time, and the history of such states."""

import json
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.model.systems import BUILT_IN
from descant_engine.music import Melody
from descant_engine.music.editing import counterparts
from descant_sessions.accompaniments import Accompaniments, same_music
from descant_sessions.damage import decoding, require
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Row, Store
from descant_sessions.studio.bookmark import Bookmark
from descant_sessions.studio.patches import as_patch, patched

MOST_PATCHES = 63
"""In a row. The next sketch is stored whole, so that none takes long to read."""
SINCE_WHOLE = """
    select * from sketches where undone = 0 and id >= (
        select id from sketches where undone = 0 and settings != '' order by id desc limit 1)
    order by id
"""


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

    def with_melody(self, melody: Melody) -> Self:
        """With another melody, which takes over the locks and ends the chain."""
        locks = counterparts(self.settings.locks, self.melody, melody)
        return replace(self.with_settings(locks=locks), melody=melody)

    def with_settings(self, **settings: object) -> Self:
        """With other settings. They make another target, so the chain ends."""
        return replace(self, settings=replace(self.settings, **settings), chain=None)  # type: ignore[arg-type]


class Sketchbook:
    """Nothing is cached, so the app and a shell on one session see the same sketch."""

    def __init__(
        self,
        store: Store,
        accompaniments: Accompaniments,
        saved: SavedMelodies,
        first: Callable[[], Sketch],
    ) -> None:
        self._store, self._accompaniments, self._saved = store, accompaniments, saved
        self._first = first
        self._lock = threading.RLock()

    @property
    def lock(self) -> AbstractContextManager[None]:
        """Held while one sketch becomes the next, and never for long."""
        return self._store.holding(self._lock)

    @property
    def sketch(self) -> Sketch:
        return self.current() or self._first()

    def current(self) -> Sketch | None:
        """A sketch whose model has been deleted has the default one."""
        if not (rows := self._store.rows(SINCE_WHOLE)):
            return None
        with decoding("The current melody"):
            row = patched(rows)
        model = self._store.row("select name from models where id = ?", row["model"])
        saved = self._saved.by_id(row["variant"])
        (melody,) = self._accompaniments.unpack([row | {"name": saved.name} if saved else row])
        with decoding("The current melody"):
            settings = Settings.from_json(json.loads(row["settings"]))
            chain = Bookmark(**json.loads(row["chain"])) if row["chain"] else None
            require(not chain or bool(chain.base) or len(chain.pitches) == len(melody))
            require(not chain or {*chain.pitches} <= {*range(128)})
        return Sketch(
            melody,
            row["variant"],
            settings,
            model["name"] if model else row["built_in_model"],
            row["seed"],
            chain,
            row["action"],
            bool(saved and same_music(saved.melody, melody)),
            row["id"],
        )

    def outdated(self, sketch: Sketch) -> bool:
        """Whether the work has gone on, or back, since this sketch was the current one."""
        sql = "select 1 from sketches where (undone = 0 and id > ?1) or (undone = 1 and id = ?1)"
        return bool(sketch.number and self._store.row(f"{sql} limit 1", sketch.number))

    def add(self, sketch: Sketch, action: str) -> None:
        """A sketch made from an outdated one is refused: it would undo another's change."""
        with self._store.write() as db:
            if self.outdated(sketch):
                raise DescantError(
                    "The melody was changed elsewhere meanwhile. That change stands."
                )
            db.execute("delete from sketches where undone = 1")
            row = self._accompaniments.pack(sketch.melody) | {
                "action": action,
                "variant": sketch.variant if self._saved.by_id(sketch.variant) else None,
                "settings": json.dumps(asdict(sketch.settings)),
                "seed": sketch.seed,
                "model": self._store.id_of("models", sketch.model),
                "built_in_model": sketch.model if sketch.model in BUILT_IN else None,
                "chain": sketch.chain and json.dumps(vars(sketch.chain)),
            }
            self._store.insert("sketches", self._shortened(row))

    def _shortened(self, row: Row) -> Row:
        """As a patch, until the patches would take more room than the sketch that they change."""
        rows = self._store.rows(SINCE_WHOLE)
        if not 0 < len(rows) <= MOST_PATCHES:
            return row
        with decoding("The current melody"):
            patch = as_patch(row, patched(rows))
        patches = sum(len(each["notes"]) for each in (*rows[1:], patch))
        return patch if patches < len(row["notes"]) else row

    def pass_on(self, variant: int, heir: int | None) -> None:
        """Make the sketches of one variant another's."""
        with self._store.write() as db:
            db.execute("update sketches set variant = ? where variant = ?", [heir, variant])

    def discard(self, sketch: Sketch) -> None:
        """Forget the current sketch, and any undone since, which may be patches of it."""
        with self._store.write() as db:
            db.execute("delete from sketches where id >= ?", [sketch.number])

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
