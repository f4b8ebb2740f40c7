"""What a session remembers of how its user likes things: the theme, the output, the tempo."""

import json
from typing import Any

from descant_sessions.damage import decoding
from descant_sessions.store import Store


class Preferences:
    """Values are anything that JSON holds."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, name: str, default: Any = None) -> Any:
        row = self._store.row("select value from settings where name = ?", name)
        with decoding(f"The setting '{name}'"):
            return json.loads(row["value"]) if row else default

    def set(self, name: str, value: object) -> None:
        with self._store.write() as db:
            db.execute("replace into settings values (?, ?)", [name, json.dumps(value)])
