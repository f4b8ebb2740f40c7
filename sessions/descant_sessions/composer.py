"""Composing melodies, and keeping each with the model, base, settings and seed that made it."""

import secrets
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import count as counting
from typing import TYPE_CHECKING, Any

from descant_engine.compose.chain import Chain
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.model.corpus import CORES
from descant_engine.model.quotations import Quotation
from descant_engine.music import Melody

if TYPE_CHECKING:
    from descant_sessions.session import Session

MAX_COUNT = 10_000
REPORT_SECONDS = 0.05


@dataclass(frozen=True)
class Composition:
    melody: Melody
    seed: int
    acceptance: float
    bits_per_note: float
    quotation: Quotation | None
    """The longest passage that is also in the corpus."""


class Composer:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def chain(
        self,
        base: str | Melody,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        leave_out: Sequence[Melody] = (),
    ) -> Chain:
        """A chain that starts at `base`. The base and `leave_out` are left out of the model."""
        session, settings = self._session, settings or Settings()
        base = session.melodies.find(base)
        trained = session.models.get(model, [base, *leave_out])
        steering = None
        if settings.steer:
            corpus = session.models.entry(model).corpus
            steering = session.studies.steering(base, corpus, settings.steer)
        return Chain(trained, base, settings, fresh_seed() if seed is None else seed, steering)

    def compose(
        self,
        base: str | Melody,
        model: str | None = None,
        settings: Settings | None = None,
        seed: int | None = None,
        count: int = 1,
        leave_out: Sequence[Melody] = (),
        save: bool = True,
    ) -> list[Composition]:
        """Finished variants of `base`, from seeds that count up from `seed`."""
        if not 1 <= count <= MAX_COUNT:
            raise DescantError(f"The count must be from 1 to {MAX_COUNT:,}.")
        reference, base = base, self._session.melodies.find(base)
        first = self.chain(base, model, settings, seed, leave_out)
        done = counting(1)

        def finish(index: int) -> tuple[Composition, dict[str, Any]]:
            chain = first.sibling(first.seed + index) if index else first
            self.finish(chain, f"Composing {next(done)} of {count}")
            return summary(chain), origin(chain, reference)

        with ThreadPoolExecutor(CORES) as pool:
            made = list(pool.map(finish, range(count)))
        if not save:
            return [composition for composition, _ in made]
        with self._session.store.write():
            self._session.models.keep(first.model)
            return [self._save(composition, source, base) for composition, source in made]

    def finish(self, chain: Chain, task: str = "Composing") -> None:
        """Run a chain to its goal, reporting often enough to be stopped at once."""
        batch = 1
        while chain.iteration < chain.goal:
            self._session.progress(task, chain.iteration, chain.goal)
            started = time.perf_counter()
            chain.run(min(batch, chain.goal - chain.iteration))
            batch = 2 * batch if time.perf_counter() - started < REPORT_SECONDS / 2 else batch

    def keep(self, chain: Chain, base: str | None = None) -> Composition:
        """Save a chain's melody as it stands. `base` is how the user named the chain's base."""
        with self._session.store.write():
            self._session.models.keep(chain.model)
            return self._save(summary(chain), origin(chain, base or chain.base), chain.base)

    def _save(self, made: Composition, source: dict[str, Any], base: Melody) -> Composition:
        saved = self._session.store.row("select name from melodies where name = ?", source["base"])
        melody = self._session.melodies.save(made.melody, source, saved and saved["name"])
        return replace(made, melody=melody)


def fresh_seed() -> int:
    """Short enough to read out and type again."""
    return secrets.randbelow(1_000_000)


def summary(chain: Chain) -> Composition:
    melody = chain.melody
    quotation = chain.model.quotations.longest(melody.pitches)
    bits = chain.prediction.bits_per_note
    return Composition(melody, chain.seed, chain.acceptance, bits, quotation)


def origin(chain: Chain, base: str | Melody) -> dict[str, Any]:
    """All that it takes to make the chain's melody again, even if the base is gone."""
    return {
        "model": chain.model.name,
        "base": base if isinstance(base, str) else base.name,
        "base_pitches": chain.base.pitches.tolist(),
        "left_out": [melody.name for melody in chain.model.left_out],
        "settings": asdict(replace(chain.settings, iterations=chain.iteration)),
        "seed": chain.seed,
        "acceptance": chain.acceptance,
        "bits_per_note": chain.prediction.bits_per_note,
    }
