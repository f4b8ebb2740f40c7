"""The current chain: stepping it, running it, and bringing it back in a later session."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from descant_engine.compose.settings import MAX_ITERATIONS, fresh_seed
from descant_engine.errors import Cancelled, DescantError
from descant_sessions.studio.chain_runner import ChainRunner, ChainState
from descant_sessions.studio.sketch import Bookmark, Sketch

if TYPE_CHECKING:
    from descant_sessions.session import Session
    from descant_sessions.studio.studio import Studio


@dataclass(eq=False)
class Run:
    sketch: Sketch
    action: str
    moment: ChainState | None = None


class Sampler:
    """`pause` and `live` never wait. The rest may load a model, and belongs in a thread."""

    def __init__(self, session: "Session", studio: "Studio") -> None:
        self._session, self._studio = session, studio
        self._chain_lock = threading.RLock()
        self._run: Run | None = None
        self._take: tuple[object, ChainRunner] | None = None

    @property
    def running(self) -> bool:
        return self._run is not None

    @property
    def live(self) -> ChainState | None:
        """The latest of a run in progress."""
        return run.moment if (run := self._run) else None

    def step(self, count: int = 1, only: Sequence[int] | None = None) -> ChainState | None:
        """Take some iterations. `only` names the notes to resample: empty for all, or None for
        whichever the chain has been resampling. Gives None if it was paused before the first."""
        return self._travel(f"step {count}", lambda _, at: at + count, only)

    def back(self, count: int = 1) -> ChainState | None:
        """Return to an earlier iteration. Going on from there repeats the same steps."""
        place = self._studio.sketch.chain
        if not (place and place.iteration):
            raise DescantError("There is no step to take back.")
        return self._travel(f"back {count}", lambda _, at: max(0, at - count), None)

    def run(self, only: Sequence[int] | None = None, seconds: float = 0) -> ChainState | None:
        """Sample to a finished melody, over at least `seconds`, and keep it as a variant."""
        with self._chain_lock:
            moment = self._travel("run", ChainRunner.next_goal, only, seconds)
            if moment and moment.iteration == moment.goal:
                self._studio.variants.keep()
            return moment

    def pause(self) -> None:
        """Stop any run, and make what it has reached the current melody."""
        with self._studio.lock:
            run, self._run = self._run, None
            if run and run.moment:
                self._studio.book.add(reached(run.sketch, run.moment), run.action)

    def moment(self, sketch: Sketch) -> ChainState | None:
        """A sketch's chain, played again from its seed if need be."""
        if sketch.chain is None:
            return None
        with self._chain_lock:
            take = self._resume(sketch)
            return take.moment if take else None

    def save(self, sketch: Sketch) -> str | None:
        """Save a sampled melody with all that made it. Gives its name, or None if it is not one."""
        if sketch.chain is None:
            return None
        with self._chain_lock:
            if take := self._resume(sketch):
                base = self._studio.variants.name(sketch.chain.variant)
                return self._session.composer.keep(take.chain, base).melody.name
            return None

    def begin(self, sketch: Sketch, only: Sequence[int] = ()) -> Sketch:
        """The sketch with a chain that is about to start from its melody."""
        seed = fresh_seed(sketch.seed)
        pitches = sketch.melody.pitches.tolist()
        return replace(sketch, chain=Bookmark(pitches, sketch.variant, seed, list(only)))

    def new_take(self, sketch: Sketch) -> ChainRunner:
        place = sketch.chain
        assert place
        self._studio.advice.model(sketch)
        chain = self._session.composer.chain(
            sketch.melody.with_pitches(place.pitches),
            sketch.model,
            replace(sketch.settings, only=tuple(place.only)),
            place.seed,
            [self._studio.variants.original(sketch)],
        )
        return ChainRunner(chain)

    def _travel(
        self,
        action: str,
        destination: Callable[[ChainRunner, int], int],
        only: Sequence[int] | None,
        seconds: float = 0,
    ) -> ChainState | None:
        self.pause()
        with self._chain_lock:
            run = self._run = Run(self._studio.sketch, action)
            try:
                run.sketch, take = self._ready(run.sketch, only)
                first = take.moment.iteration
                last = destination(take, first)
                if last > MAX_ITERATIONS:
                    raise DescantError(f"A chain runs for at most {MAX_ITERATIONS:,} iterations.")
                for moment in take.travel(last, seconds):
                    if self._run is not run:
                        break
                    if last > first:
                        run.moment = moment
                        self._session.progress("Sampling", moment.iteration - first, last - first)
                else:
                    run.moment = take.moment
            except Cancelled:
                pass  # To cancel a run is to pause it.
            except BaseException:
                # An interrupt may have come in the middle of an iteration.
                self._run = self._take = None
                raise
            self.pause()
            return run.moment

    def _ready(self, sketch: Sketch, only: Sequence[int] | None) -> tuple[Sketch, ChainRunner]:
        """The sketch's own chain if it can go on, and otherwise a new one."""
        place = sketch.chain
        if place and (only is None or list(only) == place.only) and (take := self._resume(sketch)):
            return sketch, take
        sketch = self.begin(sketch, only or ())
        return sketch, self._take_of(sketch)

    def _resume(self, sketch: Sketch) -> ChainRunner | None:
        """None if the chain no longer leads to the melody, as after its model is retrained."""
        assert sketch.chain
        take, last = self._take_of(sketch), sketch.chain.iteration
        for moment in take.travel(last):
            self._session.progress("Catching up with the chain", moment.iteration, last)
        return take if take.moment.melody.same_notes(sketch.melody) else None

    def _take_of(self, sketch: Sketch) -> ChainRunner:
        assert sketch.chain
        melody = sketch.melody
        rhythm = melody.onsets.tobytes(), melody.durations.tobytes(), melody.phrase_ends.tobytes()
        start = replace(sketch.chain, iteration=0), rhythm, melody.key, melody.bars
        model = self._studio.advice.model(sketch)
        learned = (
            model.name,
            model.system,
            [each.pitches.tobytes() for each in model.corpus_melodies],
        )
        identity = start, sketch.settings, learned
        if self._take is None or self._take[0] != identity:
            self._take = identity, self.new_take(sketch)
        return self._take[1]


def reached(sketch: Sketch, moment: ChainState) -> Sketch:
    """The sketch once its chain has come to `moment`."""
    assert sketch.chain
    melody = sketch.melody.with_pitches(moment.melody.pitches)
    return replace(sketch, melody=melody, chain=replace(sketch.chain, iteration=moment.iteration))
