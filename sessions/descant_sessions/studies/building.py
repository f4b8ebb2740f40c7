"""Choosing and composing a study's stimuli."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from descant_engine.compose.chain import Chain
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.model.model import Model
from descant_engine.model.systems import SYSTEMS
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_engine.study.protocol import Stimulus
from descant_engine.study.ratings import ORIGINAL, is_original
from descant_engine.threads import map_threads
from descant_sessions.corpora import Corpora
from descant_sessions.models import Models


def middling(
    corpora: Corpora,
    models: Models,
    corpus: str,
    count: int,
    avoid: Iterable[Melody],
    random: np.random.Generator,
) -> list[Melody]:
    """Melodies drawn from the middle third of a corpus, by System A's information content.

    The band widens if it holds too few.
    """
    if not count:
        return []
    taken = {_tune(melody) for melody in avoid}
    melodies = corpora.melodies(corpus)
    bits = models.evaluate(corpus, "A").means
    ranks = np.argsort(np.argsort([bits[melody.name] for melody in melodies], kind="stable"))
    beyond = np.maximum(np.abs(ranks - ranks.mean()), len(ranks) / 6)
    chosen = []
    for index in np.lexsort([random.random(len(ranks)), beyond]):
        if (tune := _tune(melodies[index])) not in taken:
            taken.add(tune)
            chosen.append(melodies[index])
        if len(chosen) == count:
            return chosen
    raise DescantError(
        f"'{corpus}' has too few different melodies. Ask for fewer bases or practice items."
    )


def crossed(
    corpora: Corpora,
    models: Models,
    corpus: str,
    systems: Sequence[str],
    bases: Sequence[Melody],
    iterations: int | None,
    random: np.random.Generator,
    progress: Progress,
) -> list[Stimulus]:
    """The bases, and a melody from each system for each. No system has heard any of the bases."""
    settings = Settings(iterations=iterations)
    opened = (_model(corpora, models, corpus, system, bases) for system in systems)
    named = {model.name: model for model in opened}
    if not named or any(map(is_original, named)):
        raise DescantError(f"Name at least one system, and none that is called {ORIGINAL}.")
    cells = list(product(named, bases))
    seeds = random.integers(2**31, size=len(cells)).tolist()

    def compose(index: int, report: Progress) -> Stimulus:
        system, base = cells[index]
        chain = Chain(named[system], base, settings, seeds[index])
        chain.finish(lambda: report("Composing the stimuli", index, len(cells)))
        return Stimulus(chain.melody, f"{system}-{base.name}", system, base.name)

    originals = [Stimulus(base, f"{ORIGINAL}-{base.name}", ORIGINAL, base.name) for base in bases]
    return originals + map_threads(compose, range(len(cells)), progress)


def _model(
    corpora: Corpora, models: Models, corpus: str, name: str, bases: Sequence[Melody]
) -> Model:
    """A model of the session's, or one of the lettered systems trained on the study's corpus."""
    entry = models.entry(name)
    if entry.name in SYSTEMS and entry.corpus != corpus:
        return Model(entry.system, corpora.melodies(corpus, False), entry.name).without(bases)
    return models.get(name, bases)


def _tune(melody: Melody) -> bytes:
    return np.diff(melody.pitches).tobytes()
