"""What the user thinks of melodies, and what that says of melodies not yet rated."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.settings import STEERINGS
from descant_engine.errors import DescantError, unknown
from descant_engine.music import Key, Melody
from descant_engine.study import prediction
from descant_engine.study.descriptors import (
    DESCRIPTORS,
    PAPER_WEIGHTS,
    Norms,
    describe,
    found_key,
    points_lost,
)
from descant_engine.study.prediction import FEWEST_RATED, STRENGTH, RatingModel
from descant_engine.study.protocol import COMMENT, SUCCESS, check_answer
from descant_sessions.packing import fingerprint, unpack
from descant_sessions.quick_ratings import QuickRating, QuickRatings

if TYPE_CHECKING:
    from descant_sessions.session import Session


class Descriptor(NamedTuple):
    name: str
    value: float
    corpus: float
    """The mean over the corpus's melodies."""
    points_lost: float


@dataclass(frozen=True)
class Appraisal:
    melody: Melody
    found_key: Key
    descriptors: list[Descriptor]
    points_lost: float
    corpus_points_lost: float
    predicted: float | None
    """None until there are enough ratings. Then `predictor` has its cross-validated error."""
    predictor: RatingModel | None

    @property
    def remarks(self) -> list[str]:
        """In sentences. The last says how far predictions can be trusted."""
        lost = (
            f"Heard in {self.found_key}, it loses {self.points_lost:.2f} points by the paper's"
            f" weights. The corpus's melodies lose {self.corpus_points_lost:.2f} on average."
        )
        if (found := self.predictor) is None:
            return [lost, f"Rate {FEWEST_RATED} melodies, and your ratings will be predicted too."]
        verdict = "better" if found.error < found.baseline_error else "no better"
        return [
            lost,
            f"Its predicted rating is {self.predicted:.1f} of 7.",
            f"Cross-validated on {found.melodies} rated melodies, predictions are off by"
            f" {found.error:.2f}: {verdict} than guessing the mean ({found.baseline_error:.2f}).",
        ]


class Taste:
    """The part of `session.studies` that is used while composing."""

    def __init__(self, session: "Session") -> None:
        self._session, self._store = session, session.store
        self._quick = QuickRatings(session.store)
        self._usual: dict[str, tuple[object, Norms, Floats]] = {}
        self._predictors: dict[Norms, tuple[object, RatingModel | None]] = {}

    def rate(self, melody: str | Melody, rating: int, comment: str = "") -> None:
        """Rate a melody from 1 to 7. A later rating of the same notes replaces it."""
        check_answer(SUCCESS, rating)
        check_answer(COMMENT, comment)
        self._quick.put(self._session.melodies.find(melody), QuickRating(rating, comment))

    def rating(self, melody: str | Melody) -> QuickRating | None:
        """The quick rating of these notes, under whatever name it was given."""
        return self._quick.get(self._session.melodies.find(melody))

    def appraise(self, melody: str | Melody, corpus: str) -> Appraisal:
        """A melody's descriptors beside the corpus's, its points lost, and its likely rating."""
        return self.rank([melody], corpus)[0]

    def rank(
        self, melodies: Sequence[str | Melody], corpus: str, by: str = "paper"
    ) -> list[Appraisal]:
        """Appraisals, the best first."""
        found = [self._session.melodies.find(melody) for melody in melodies]
        norms, usual = self._corpus(corpus)
        rows, predictor = describe(found, norms), self.predictor(corpus)
        order = np.argsort(-rows @ self._weights(corpus, by), kind="stable")
        lost = points_lost(rows)
        return [
            Appraisal(
                found[i],
                found_key(found[i]),
                list(map(Descriptor, DESCRIPTORS, *np.array([rows[i], usual, lost[i]]).tolist())),
                float(lost[i].sum()),
                float(points_lost(usual).sum()),
                float(predictor(rows[i])) if predictor else None,
                predictor,
            )
            for i in order
        ]

    def steering(
        self, base: Melody, corpus: str, by: str = "paper", strength: float = STRENGTH
    ) -> Callable[[Ints], float]:
        """From pitches in the base's rhythm to a further term of the sampler's target, in nats."""
        return prediction.steering(base, self.norms(corpus), self._weights(corpus, by), strength)

    def norms(self, corpus: str) -> Norms:
        return self._corpus(corpus)[0]

    def predictor(self, corpus: str) -> RatingModel | None:
        """Fitted to quick ratings and to people's ratings of success, if there are enough."""
        norms = self.norms(corpus)
        state = self._store.row(
            "select (select max(id) from quick_ratings), count(*), total(given) from answers"
        )
        if self._predictors.get(norms, (None,))[0] != state:
            melodies, ratings = self._rated()
            enough = len(melodies) >= FEWEST_RATED
            fitted = prediction.learn(describe(melodies, norms), ratings) if enough else None
            self._predictors[norms] = state, fitted
        return self._predictors[norms][1]

    def _weights(self, corpus: str, by: str) -> Floats:
        if by not in STEERINGS:
            raise unknown("guide", by, STEERINGS)
        if by == "paper":
            return PAPER_WEIGHTS
        if predictor := self.predictor(corpus):
            return predictor.weights
        raise DescantError(
            f"Predicting ratings needs {FEWEST_RATED} rated melodies, and this session has"
            f" {len(self._rated()[0])}. Rate more, or go by the paper's weights."
        )

    def _corpus(self, corpus: str) -> tuple[Norms, Floats]:
        """A corpus's norms and mean descriptors, worked out again only if it has changed."""
        state = self._store.row(
            "select c.id, count(*), max(m.id) from corpora c"
            " join corpus_melodies m on m.corpus = c.id where c.name = ?",
            corpus,
        )
        if self._usual.get(corpus, (None,))[0] != state:
            melodies = self._session.corpora.melodies(corpus)
            norms = Norms.of(melodies)
            self._usual[corpus] = state, norms, describe(melodies, norms).mean(axis=0)
        return self._usual[corpus][1:]

    def _rated(self) -> tuple[list[Melody], Floats]:
        """Each rated melody once, with its mean rating. Synthetic ratings are no one's taste."""
        rows = self._store.rows(
            """
            select name, timeline, header, notes, rating as total, 1 as count from quick_ratings
            union all
            select m.name, m.timeline, m.header, m.notes, total(a.value), count(*)
            from studies t
            cross join sittings s on s.study = t.id
            cross join json_each(s.trials) trial
            cross join answers a on a.sitting = s.id and a.trial = trial.key and a.question = ?
            cross join stimuli m on m.study = t.id and m.name = trial.value
            where t.kind in ('study', 'round') and not m.practice
            group by m.id
            """,
            SUCCESS,
        )
        alike = defaultdict(list)
        for row, melody in zip(rows, unpack(rows), strict=True):
            alike[fingerprint(melody)].append(row)
        means = [
            sum(row["total"] for row in same) / sum(row["count"] for row in same)
            for same in alike.values()
        ]
        return unpack([same[0] for same in alike.values()]), np.array(means)
