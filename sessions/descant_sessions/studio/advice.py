"""What the model makes of a sketch. All of it may load the model, so a screen uses a thread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from descant_engine.model.prediction import Prediction
from descant_engine.model.quotations import Quotation
from descant_engine.music import Melody
from descant_sessions.stored_models import StoredModels
from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.sampler import Sampler
from descant_sessions.studio.sketch import Sketch
from descant_sessions.studio.sketch_composer import SketchComposer

if TYPE_CHECKING:
    from descant_engine.compose.review import Remark
    from descant_engine.model.explanation import Suggestion
    from descant_sessions.studies.taste import Appraisal, Taste


@dataclass(frozen=True, eq=False)
class Opinion:
    model: str
    corpus: str
    prediction: Prediction
    """As `Model.advise` gives it."""
    quotation: Quotation | None
    moment: ChainState | None


class Advice:
    def __init__(
        self,
        models: StoredModels,
        composer: SketchComposer,
        sampler: Sampler,
        taste: Callable[[], "Taste"],
    ) -> None:
        self._models, self._sampler, self._taste = models, sampler, taste
        self.model = composer.model

    def corpus(self, sketch: Sketch) -> str:
        return self._models.entry(self.model(sketch).name).corpus

    def opinion(self, sketch: Sketch) -> Opinion:
        model, moment = self.model(sketch), self._sampler.moment(sketch)
        prediction = moment.prediction if moment else model.advise(sketch.melody)
        quotation = model.quotations.longest(sketch.melody.pitches)
        return Opinion(model.name, self.corpus(sketch), prediction, quotation, moment)

    def explain(self, sketch: Sketch, notes: list[int] | None = None) -> list["Suggestion"]:
        """The alternatives at some notes, with reasons; by default, at the three oddest."""
        from descant_engine.model.explanation import suggest

        return suggest(self.model(sketch), sketch.melody, notes)

    def review(self, sketch: Sketch) -> list["Remark"]:
        """What a composer might want to mend, in the order of the bars."""
        from descant_engine.compose.review import review

        model = self.model(sketch)
        return review(model.advise(sketch.melody), model.quotations.longest(sketch.melody.pitches))

    def appraise(self, sketch: Sketch) -> "Appraisal":
        return self.rank(sketch, [sketch.melody])[0]

    def rank(
        self, sketch: Sketch, melodies: Sequence[str | Melody], by: str = "paper"
    ) -> list["Appraisal"]:
        """The best first, beside the melodies that the sketch's model learned from."""
        return self._taste().rank(melodies, self._models.entry(self.model(sketch).name), by)
