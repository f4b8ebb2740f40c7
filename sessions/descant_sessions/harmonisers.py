"""The harmoniser that goes with each model."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256

from descant_engine.errors import DescantError, unknown
from descant_engine.harmony.harmoniser import STYLES, Harmoniser
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_sessions import cache
from descant_sessions.packing import pack
from descant_sessions.stored_models import BUILT_IN_CORPUS, StoredModels


class Harmonisers:
    def __init__(
        self, models: StoredModels, suited: Callable[[Melody], str], progress: Progress
    ) -> None:
        self._models, self._suited, self._progress = models, suited, progress
        self._trained = lru_cache(maxsize=4)(self._train)

    def names(self) -> list[str]:
        """The built-in styles, and then the models that have learned some other music."""
        entries = self._models.entries()
        own = (each.name for each in entries if each.stored and each.corpus != BUILT_IN_CORPUS)
        return list(dict.fromkeys([*STYLES, *own]))

    def get(self, model: str | None, melody: Melody) -> tuple[str, Harmoniser]:
        """With its name. For no model, it is the built-in style that suits the melody."""
        if not model:
            style = self._suited(melody)
            return style, Harmoniser.built_in(style)
        entries = {entry.name: entry for entry in self._models.entries()}
        entry = entries.get(model) or entries.get(model.upper())
        own = entry and entry.corpus != BUILT_IN_CORPUS and self._models.revision(entry.name)
        if entry and own and (trained := self._trained(entry.name, own)):
            return entry.name, trained
        if model.lower() in STYLES:
            return model.lower(), Harmoniser.built_in(model.lower())
        if not entry:
            raise unknown("model", model, [*STYLES, *entries])
        chorale = entry.corpus == BUILT_IN_CORPUS or entry.name in tuple("ABCDE")
        return ("chorale", Harmoniser.built_in("chorale")) if chorale else self.get(None, melody)

    def _train(self, name: str, revision: tuple[int, ...]) -> Harmoniser | None:
        """Fine-tuned on the model's own melodies, if it has any, and kept in the user's cache."""
        if not (melodies := self._models.melodies(name)):
            return None
        mark = sha256(repr([*map(pack, melodies)]).encode()).hexdigest()[:24]
        edition = cache.edition(cache.ENGINE, "harmony/*.py", "harmony/weights/*.npz")
        file = cache.cache_file("harmonisers", f"{mark}-{edition:08x}.npz")
        with suppress(OSError, DescantError):
            return Harmoniser.from_bytes(file.read_bytes())
        data = Harmoniser.nearest_to(melodies).trained_on(melodies, self._progress).to_bytes()
        cache.keep(file, data)
        return Harmoniser.from_bytes(data)
