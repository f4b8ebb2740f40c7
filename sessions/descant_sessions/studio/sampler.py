"""The current chain: stepping it, running it, and bringing it back in a later session."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from descant_engine.compose.settings import MAX_ITERATIONS, fresh_seed
from descant_engine.errors import Cancelled, DescantError
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_sessions.accompaniments import same_music
from descant_sessions.damage import decoding
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Store
from descant_sessions.studio.bookmark import Bookmark
from descant_sessions.studio.chain_runner import ChainRunner, ChainState
from descant_sessions.studio.sketch import Sketch, Sketchbook
from descant_sessions.studio.sketch_composer import SketchComposer


@dataclass(eq=False)
class Run:
    sketch: Sketch
    action: str
    moment: ChainState | None = None
    set_aside: str | None = None
    """The variant that holds what it reached, if the melody was changed elsewhere meanwhile."""


class Sampler:
    """`pause` and `live` never wait. The rest may load a model, and belongs in a thread."""

    def __init__(
        self,
        store: Store,
        saved: SavedMelodies,
        book: Sketchbook,
        composer: SketchComposer,
        progress: Progress,
    ) -> None:
        self._store, self._saved, self._book = store, saved, book
        self._composer, self._progress = composer, progress
        self._chain_lock = threading.RLock()
        self._run: Run | None = None
        self._last: tuple[object, Melody, ChainRunner] | None = None

    @property
    def running(self) -> bool:
        return self._run is not None

    @property
    def live(self) -> ChainState | None:
        """The latest of a run in progress."""
        return run.moment if (run := self._run) else None

    def step(
        self, count: int = 1, only: Sequence[int] | None = None, real: bool = False
    ) -> ChainState | None:
        """Take some iterations. `only` names the notes to resample: empty for all, or None for
        whichever the chain has been resampling. With `real`, it goes on until the last proposal
        is one that would change something. Gives None if it was paused before the first."""

        def destination(runner: ChainRunner, at: int) -> int:
            return runner.next_real(at + count - 1) if real else at + count

        return self._travel(f"step {count}", destination, only)

    def back(self, count: int = 1) -> ChainState | None:
        """Return to an earlier iteration. Going on from there repeats the same steps."""
        place = self._book.sketch.chain
        if not (place and place.iteration):
            raise DescantError("There is no step to take back.")
        return self._travel(f"back {count}", lambda _, at: max(0, at - count), None)

    def run(self, only: Sequence[int] | None = None, seconds: float = 0) -> ChainState | None:
        """Sample to a finished melody, resting `seconds` on each proposal, and keep it."""
        with self._chain_lock:
            moment = self._travel("run", ChainRunner.next_goal, only, seconds)
            if moment and moment.iteration == moment.goal:
                self.keep()
            return moment

    def pause(self) -> None:
        """Stop any run, and make what it has reached the current melody. If another program has
        changed that meanwhile, the change stands, and the run's melody becomes a variant."""
        with self._book.lock:
            run, self._run = self._run, None
            if run and run.moment:
                sketch = reached(run.sketch, run.moment)
                with self._store.write():
                    if self._book.outdated(sketch):
                        origin = {"model": run.moment.model, "seed": run.moment.seed}
                        parent = self._saved.name_of(sketch.variant)
                        run.set_aside = self._saved.add(sketch.melody, origin, parent).name
                    else:
                        self._book.add(sketch, run.action)

    def moment(self, sketch: Sketch) -> ChainState | None:
        """A sketch's chain, played again from its seed if need be."""
        if sketch.chain is None:
            return None
        with self._chain_lock:
            runner = self._resume(sketch)
            return runner.moment if runner else None

    def keep(self) -> str:
        """Save the current melody in its tree, if it is not there. Returns its name."""
        self.pause()
        sketch = self._book.sketch
        if sketch.kept:
            return sketch.melody.name
        parent = self._saved.name_of(sketch.variant)
        base = self._saved.name_of(sketch.chain.variant) if sketch.chain else None
        twins = (
            saved.name
            for saved in self._saved.with_notes(sketch.melody)
            if {saved.name, saved.parent} & {parent, base} - {None}
            and same_music(saved.melody, sketch.melody)
        )
        name = next(twins, None)
        if name is None and sketch.chain:
            with self._chain_lock:
                if runner := self._resume(sketch):
                    name = self._composer.keep(runner, base)
        with self._store.write():
            name = name or self._saved.add(sketch.melody, {"edited": True}, parent).name
            self._book.file_under(sketch, self._saved.get(name).id)
        return name

    def _travel(
        self,
        action: str,
        destination: Callable[[ChainRunner, int], int],
        only: Sequence[int] | None,
        seconds: float = 0,
    ) -> ChainState | None:
        self.pause()
        with self._chain_lock:
            run = self._run = Run(self._book.sketch, action)
            try:
                run.sketch, runner = self._ready(run.sketch, only)
                first = runner.moment.iteration
                last = destination(runner, first)
                if last > MAX_ITERATIONS:
                    raise DescantError(f"A chain runs for at most {MAX_ITERATIONS:,} iterations.")
                for moment in runner.travel(last, seconds):
                    if self._run is not run or self._book.outdated(run.sketch):
                        break
                    if last > first:
                        run.moment = moment
                        self._progress("Sampling", moment.iteration - first, last - first)
                else:
                    run.moment = runner.moment
            except Cancelled:
                pass  # To cancel a run is to pause it.
            except BaseException:
                # An interrupt may have come in the middle of an iteration.
                self._run = self._last = None
                raise
            self.pause()
            if run.set_aside:
                raise DescantError(
                    "The melody was changed elsewhere, so the run stopped."
                    f" What it had reached is kept as {run.set_aside}."
                )
            return run.moment

    def _ready(self, sketch: Sketch, only: Sequence[int] | None) -> tuple[Sketch, ChainRunner]:
        """The sketch's own chain if it can go on, and otherwise a new one."""
        place = sketch.chain
        if (
            place
            and (only is None or list(only) == place.selection(sketch.melody))
            and (runner := self._resume(sketch))
        ):
            return sketch, runner
        sketch = begun(sketch, only or ())
        return sketch, self._runner(sketch)

    def _resume(self, sketch: Sketch) -> ChainRunner | None:
        """None if the chain no longer leads to the melody, as after its model is retrained."""
        assert sketch.chain
        runner, last = self._runner(sketch), sketch.chain.iteration
        if mark := sketch.chain.mark(runner.chain.base):
            with decoding("The current melody"):
                runner.chain.skip_to(mark)
        for moment in runner.travel(last):
            self._progress("Catching up with the chain", moment.iteration, last)
        return runner if runner.moment.melody.same_notes(sketch.melody) else None

    def _runner(self, sketch: Sketch) -> ChainRunner:
        assert sketch.chain
        base, settings = sketch.chain.start(sketch.melody, sketch.settings)
        model = self._composer.model(sketch)
        learned = (
            model.name,
            model.system,
            [each.pitches.tobytes() for each in model.corpus_melodies],
        )
        identity = replace(sketch.chain, iteration=0, checkpoint=None), settings, learned
        last = self._last
        if not (last and last[0] == identity and same_music(last[1], base)):
            last = self._last = identity, base, self._composer.runner(sketch)
        return last[2]


def begun(sketch: Sketch, only: Sequence[int] = ()) -> Sketch:
    """The sketch with a chain that is about to start from its melody."""
    seed, pitches = fresh_seed(sketch.seed), sketch.melody.pitches.tolist()
    place = Bookmark(pitches, sketch.variant, seed, list(only))
    if sketch.settings.vary != "pitch":
        place = place.varying_rhythm(sketch.melody, sketch.settings)
    return replace(sketch, chain=place)


def reached(sketch: Sketch, moment: ChainState) -> Sketch:
    """The sketch once its chain has come to `moment`."""
    assert sketch.chain
    melody = replace(moment.melody, name=sketch.melody.name)
    place = sketch.chain.at(moment.iteration, moment.checkpoint, moment.settings.sampler)
    return replace(sketch.with_melody(melody), chain=place)
