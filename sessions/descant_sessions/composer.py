"""Composing melodies, and keeping each with the model, base, settings and seed that made it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from descant_engine.arrays import Ints
from descant_engine.compose.chain import Chain
from descant_engine.compose.convergence import Convergence, convergence
from descant_engine.compose.invention import Brief, Start, against, continued, invented
from descant_engine.compose.settings import Settings, fresh_seed
from descant_engine.compose.warm_up import warm_up
from descant_engine.errors import DescantError
from descant_engine.model.general.style import Style, suited
from descant_engine.model.model import Model
from descant_engine.music import Key, Melody, Meter
from descant_engine.progress import Progress
from descant_sessions.compositions import Batch, Composition, Finished, composition_of
from descant_sessions.melodies import Melodies
from descant_sessions.models import Models
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Store
from descant_sessions.stored_models import ModelEntry

NO_CHANGE = -20.0

Steering = Callable[[Melody, ModelEntry, str], Callable[[Ints], float]]
"""From a base, a model and a guide to a further term of the sampler's target."""


class Composer:
    def __init__(
        self,
        store: Store,
        melodies: Melodies,
        saved: SavedMelodies,
        models: Models,
        steering: Steering,
        progress: Progress,
    ) -> None:
        self._store, self._melodies, self._models = store, melodies, models
        self._saved, self._steering, self._progress = saved, steering, progress

    def prepare(self, model: str | None, like: Sequence[Melody], vary: str) -> None:
        """Load a model and its sampler ahead of composing, so that neither is timed with it."""
        warm_up(self._models.get(model, like).system.learned, self._progress, vary)

    def chain(
        self,
        base: str | Melody,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        leave_out: Sequence[Melody] = (),
    ) -> Chain:
        """A chain that starts at `base`. The base and `leave_out` are left out of the model."""
        settings = settings or Settings()
        base = self._melodies.find(base)
        trained = self._models.get(model, [base, *leave_out])
        steering = self._steered(base, trained, settings)
        if trained.style and settings.vary == "pitch" and not (steering or settings.closeness):
            steering = partial(_unchanged, base.pitches)
        warm_up(trained.system.learned, self._progress, settings.vary)
        return Chain(trained, base, settings, fresh_seed(seed), steering)

    def compose(
        self,
        base: str | Melody,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        count: int = 1,
        leave_out: Sequence[Melody] = (),
        save: bool = True,
        called: str | None = None,
        *,
        finished: Finished | None = None,
    ) -> list[Composition]:
        """Finished variants of `base`, from seeds that count up from `seed`.

        `called` is how the user named a base that has been read already. With `finished`, they
        are saved and passed to it as they come, in order, and stay saved if the rest are cancelled.
        """
        melody = self._melodies.find(base)
        first = self.chain(melody, model, settings, seed, leave_out)

        def start(seed: int) -> Chain:
            return first if seed == first.seed else first.sibling(seed)

        keep = partial(self.save, first.model) if save else list
        return Batch(start, called or base, keep, finished, self._progress).run(first.seed, count)

    def try_out(
        self,
        base: Melody,
        model: str,
        settings: Settings,
        seed: int | None,
        count: int,
        leave_out: Sequence[Melody],
    ) -> list[Composition]:
        """Chains from starts far apart, to see whether they converge. Nothing is saved."""
        first = self.chain(base, model, settings, seed, leave_out)
        return Batch(first.scattered, base, list, None, self._progress).run(first.seed, count)

    def extend(
        self,
        melody: str | Melody,
        bars: int,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        count: int = 1,
        *,
        chords: str | None = None,
        finished: Finished | None = None,
    ) -> list[Composition]:
        """Continue a fragment for `bars` more bars, over `chords` for those bars or for all."""
        fragment = self._melodies.find(melody)
        draw = partial(continued, fragment=fragment, bars=bars, chords=chords)
        trained = self._models.get(model, [fragment])
        return self._drawn(trained, draw, settings, seed, count, melody, bool(chords), finished)

    def invent(
        self,
        key: Key | None = None,
        meter: Meter | None = None,
        bars: int | None = None,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        count: int = 1,
        *,
        pickup: float | None = None,
        syllables: str | None = None,
        chords: str | None = None,
        finished: Finished | None = None,
    ) -> list[Composition]:
        """Compose whole tunes. Whatever is not given is as the model's style usually has it."""
        brief = Brief(key, meter, bars, pickup, syllables, chords)
        trained = self._models.get(model or brief.usual_style)
        draw = partial(invented, brief=brief)
        return self._drawn(trained, draw, settings, seed, count, None, bool(chords), finished)

    def descant(
        self,
        tune: str | Melody,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        count: int = 1,
        *,
        below: bool = False,
        called: str | None = None,
        finished: Finished | None = None,
    ) -> list[Composition]:
        """Second lines for a tune: above it, unless `below` or the settings' range says not."""
        melody = self._melodies.find(tune)
        draw, trained = (
            partial(against, tune=melody, below=below),
            self._models.get(model, [melody]),
        )
        return self._drawn(trained, draw, settings, seed, count, called or tune, True, finished)

    def _drawn(
        self,
        model: Model,
        draw: Callable[..., Start],
        settings: Settings | None,
        seed: int | None,
        count: int,
        base: str | Melody | None,
        harmonic: bool,
        finished: Finished | None,
    ) -> list[Composition]:
        """The paper's systems write no rhythm, so they start from the nearest style's."""
        if harmonic:
            check_hears_harmony(model)
        warm_up(True, self._progress, "both")
        style = model.style or Style.built_in(suited(model.melodies))

        def start(seed: int) -> Chain:
            melody, own, design = draw(style, settings=settings or Settings(), seed=seed)
            if not model.style:
                own = replace(own, form="base")
            return Chain(model, melody, own, seed, self._steered(melody, model, own), design)

        keep = partial(self.save, model)
        return Batch(start, base, keep, finished, self._progress).run(fresh_seed(seed), count)

    def _steered(
        self, base: Melody, model: Model, settings: Settings
    ) -> Callable[[Ints], float] | None:
        return (
            self._steering(base, self._models.entry(model.name), settings.steer)
            if settings.steer
            else None
        )

    def keep(self, chain: Chain, base: str | None = None) -> Composition:
        """Save a chain's melody as it stands. `base` is how the user named the chain's base."""
        return self.save(chain.model, [composition_of(chain, base or chain.base)])[0]

    @staticmethod
    def convergence(made: Sequence[Composition]) -> Convergence:
        """Whether the chains behind variants of one base agree."""
        return convergence([each.trace for each in made])

    def save(self, model: Model, made: list[Composition]) -> list[Composition]:
        """Keep variants of one base, and the model that made them. Returns them as named."""
        with self._store.write():
            self._models.keep(model)
            base = made[0].origin["base"]
            parent = base if base in self._saved else None
            return [
                replace(each, melody=self._melodies.save(each.melody, each.origin, parent))
                for each in made
            ]


def _unchanged(base: Ints, pitches: Ints) -> float:
    """In a few bars, the likeliest variant is often the base itself."""
    return NO_CHANGE * bool((base == pitches).all())


def check_hears_harmony(model: Model) -> None:
    if not model.style:
        raise DescantError(
            f"Model {model.name}, as in the paper, hears neither chords nor other lines."
            " Use a style, or a model of System E."
        )
