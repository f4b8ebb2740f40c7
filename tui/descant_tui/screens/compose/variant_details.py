"""Contours and bits, worked out only for the variants in or near view: there may be thousands."""

from collections.abc import Callable, Sequence

from descant_engine.errors import DescantError
from descant_sessions.studio.variants import Variant
from descant_tui.latest_task import LatestTask, after_painting
from descant_tui.screens.compose.state import ComposeState


class VariantDetails:
    def __init__(self, state: ComposeState, changed: Callable[[], None]) -> None:
        self._state, self._changed = state, changed
        self._outlining, self._measuring = LatestTask(state.app), LatestTask(state.app)
        self._outlines: dict[int, Variant] = {}
        self._bits: dict[int, float | None] = {}
        self.model = ""
        """The one that all the bits come from."""

    def of(self, variant: Variant) -> Variant:
        """With whatever is known so far."""
        outline = self._outlines.get(variant.id, variant)
        return variant._replace(
            bits_per_note=self._bits.get(variant.id),
            contour=outline.contour,
            contour_bars=outline.contour_bars,
            changed_bars=outline.changed_bars,
        )

    def forget_bits(self) -> None:
        self.model, self._bits = "", {}

    def request(self, wanted: Sequence[Variant], measured: bool) -> None:
        """Outlines come apart from the bits, which may have to wait for a model."""
        studio, sketch = self._state.studio, self._state.sketch

        def outline() -> list[Variant]:
            return [studio.variants.outlined(variant) for variant in wanted]

        def measure() -> tuple[str, list[Variant]]:
            try:
                return studio.advice.model(sketch).name, studio.variants.measured(sketch, wanted)
            except DescantError:
                return "", []  # The other panes say what is wrong with the model.

        self._outlining.request("Drawing the variants", after_painting(outline), self._outlined)
        if measured:
            self._measuring.request(
                "Measuring the variants", after_painting(measure), self._measured
            )

    def _outlined(self, variants: list[Variant]) -> None:
        self._outlines |= {variant.id: variant for variant in variants}
        self._changed()

    def _measured(self, answer: tuple[str, list[Variant]]) -> None:
        self.model, self._bits = answer[0], {one.id: one.bits_per_note for one in answer[1]}
        self._changed()
