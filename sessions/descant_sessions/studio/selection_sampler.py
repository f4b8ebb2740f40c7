"""Keeping a chain going on a selection whose notes it renumbers."""

from collections.abc import Sequence

from descant_engine.music.editing import same_stretch
from descant_engine.music.selection import runs
from descant_sessions.studio.chain_runner import ChainRunner
from descant_sessions.studio.sampler import Sampler
from descant_sessions.studio.sketch import Sketch


class SelectionSampler(Sampler):
    """A chain numbers its notes as in the melody that it began from; its user, as they are now."""

    def _ready(self, sketch: Sketch, only: Sequence[int] | None) -> tuple[Sketch, ChainRunner]:
        if (place := sketch.chain) and place.base and only:
            base = place.start(sketch)[0]
            now = [n for run in runs(place.only) for n in same_stretch(run, base, sketch.melody)]
            if list(only) == now and (runner := self._resume(sketch)):
                return sketch, runner
        return super()._ready(sketch, only)
