"""Composing from a sketch, with its model and its settings. All of it may load the model."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from descant_engine.compose.settings import Settings
from descant_engine.model.systems import SHIPPED
from descant_engine.music import Melody
from descant_sessions.saved import SavedMelodies
from descant_sessions.studio.chain_runner import ChainRunner
from descant_sessions.studio.sketch import Sketch

if TYPE_CHECKING:
    from descant_engine.compose.invention import Brief
    from descant_engine.model.model import Model
    from descant_sessions.composer import Composer
    from descant_sessions.compositions import Composition, Finished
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
        """The sketch's model, or the style that the original was written in or suits.

        The original is out of its memory.
        """
        root = self._saved.root(sketch.variant)
        style = root.origin.get("model") if root else None
        name = sketch.model or (style if style in SHIPPED else None)
        with self._loading:
            return self._models().get(name, [(root or sketch).melody, sketch.melody])

    def runner(self, sketch: Sketch) -> ChainRunner:
        """The sketch's chain, at its start."""
        place = sketch.chain
        assert place
        base, settings = place.start(sketch.melody, sketch.settings)
        chain = self._composer().chain(
            base, self.model(sketch).name, settings, place.seed, [self.original(sketch)]
        )
        return ChainRunner(chain)

    def keep(self, runner: ChainRunner, base: str | None) -> str:
        return self._composer().keep(runner.chain, base).melody.name

    def variants(
        self, sketch: Sketch, count: int, only: Sequence[int], finished: "Finished"
    ) -> list["Composition"]:
        return self._composer().compose(*self._asked(sketch, count, only), finished=finished)

    def try_out(self, sketch: Sketch, count: int, only: Sequence[int]) -> list["Composition"]:
        return self._composer().try_out(*self._asked(sketch, count, only))

    def _asked(
        self, sketch: Sketch, count: int, only: Sequence[int]
    ) -> tuple[Melody, str, Settings, int | None, int, list[Melody]]:
        settings, original = replace(sketch.settings, only=tuple(only)), self.original(sketch)
        return sketch.melody, self.model(sketch).name, settings, sketch.seed, count, [original]

    def extend(
        self, sketch: Sketch, name: str, bars: int, form: str | None, chords: str | None
    ) -> str:
        """The sketch's own form is that of the melody as it was, so it does not hold here."""
        settings, model = replace(sketch.settings, form=form), self.model(sketch).name
        (made,) = self._composer().extend(name, bars, model, settings, sketch.seed, chords=chords)
        return made.melody.name

    def invent(self, sketch: Sketch, brief: "Brief", model: str | None, form: str | None) -> str:
        (made,) = self._composer().invent(
            brief.key,
            brief.meter,
            brief.bars,
            model,
            replace(sketch.settings, form=form),
            sketch.seed,
            pickup=brief.pickup,
            syllables=brief.syllables,
            chords=brief.chords,
        )
        return made.melody.name

    def descant(self, sketch: Sketch, below: bool) -> str:
        """If the sketch is a descant already, this is another for the same tune."""
        tunes = [each for each in self._saved.lineage(sketch.variant) if not each.melody.is_descant]
        name = max(tunes, key=lambda each: each.id).name if tunes else sketch.melody.name
        tune = replace(_without_descant(sketch.melody), name=name)
        model = self.model(sketch)
        # The paper's systems hear no other line.
        style = model.name if model.style else None
        (made,) = self._composer().descant(
            tune, style, sketch.settings, sketch.seed, below=below, called=name
        )
        return made.melody.name


def _without_descant(melody: Melody) -> Melody:
    """The tune as it now is, over the parts that it came with."""
    if not ((others := melody.accompaniment) and others.cantus):
        return melody
    own, tune, *rest = others.score.parts
    score, line = replace(others.score, parts=(own, *rest)), melody.tune
    under = replace(others, score=score, tune=tune, written=line.onsets, cantus=False)
    return replace(line, accompaniment=under)
