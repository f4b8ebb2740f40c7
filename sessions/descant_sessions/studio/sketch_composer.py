"""Composing from a sketch, with its model and its settings. All of it may load the model."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from descant_engine.music import Key, Melody, Meter
from descant_sessions.saved import SavedMelodies
from descant_sessions.studio.chain_runner import ChainRunner
from descant_sessions.studio.sketch import Sketch

if TYPE_CHECKING:
    from descant_engine.model.model import Model
    from descant_sessions.composer import Composer, Composition
    from descant_sessions.models import Models


class SketchComposer:
    def __init__(
        self,
        saved: SavedMelodies,
        models: Callable[[], "Models"],
        composer: Callable[[], "Composer"],
    ) -> None:
        self._saved, self._models, self._composer = saved, models, composer
        # Whoever comes second waits for the model, and does not train another.
        self._loading = threading.Lock()

    def original(self, sketch: Sketch) -> Melody:
        return (self._saved.root(sketch.variant) or sketch).melody

    def model(self, sketch: Sketch) -> "Model":
        """The sketch's model, or the original's style. The original is out of its memory."""
        original = self.original(sketch)
        with self._loading:
            return self._models().get(sketch.model, [original, sketch.melody])

    def runner(self, sketch: Sketch) -> ChainRunner:
        """The sketch's chain, at its start."""
        place = sketch.chain
        assert place
        base, settings = place.start(sketch)
        chain = self._composer().chain(
            base, self.model(sketch).name, settings, place.seed, [self.original(sketch)]
        )
        return ChainRunner(chain)

    def keep(self, runner: ChainRunner, base: str | None) -> str:
        return self._composer().keep(runner.chain, base).melody.name

    def variants(
        self, sketch: Sketch, count: int, only: Sequence[int], save: bool
    ) -> list["Composition"]:
        settings, original = replace(sketch.settings, only=tuple(only)), self.original(sketch)
        return self._composer().compose(
            sketch.melody, self.model(sketch).name, settings, sketch.seed, count, [original], save
        )

    def extend(self, sketch: Sketch, name: str, bars: int, form: str | None = None) -> str:
        """The sketch's own form is that of the melody as it was, so it does not hold here."""
        settings, model = replace(sketch.settings, form=form), self.model(sketch).name
        (made,) = self._composer().extend(name, bars, model, settings, sketch.seed)
        return made.melody.name

    def invent(self, sketch: Sketch, key: Key, meter: Meter, bars: int) -> str:
        settings = replace(sketch.settings, form=None)
        (made,) = self._composer().invent(key, meter, bars, sketch.model, settings, sketch.seed)
        return made.melody.name
