"""Keeping the cursor and the selection on the same music while the rhythm changes under them."""

import numpy as np

from descant_engine.music import Melody, ticks
from descant_engine.music.editing import same_stretch
from descant_tui.screens.compose.state import ComposeState


class CursorKeeper:
    def __init__(self, state: ComposeState) -> None:
        self._state = state
        self._seen: tuple[Melody, Melody, int, range] | None = None

    def follow(self) -> None:
        state, melody = self._state, self._state.melody
        if self._seen and self._seen[0] is state.original:
            _, before, note, selection = self._seen
            if _renumbered(before, melody):
                at = ticks(melody.onsets).searchsorted(ticks(before.onsets[note]), "right")
                state.note = max(0, int(at) - 1)
                state.selection = same_stretch(selection, before, melody)
        state.note = min(state.note, len(melody) - 1)
        state.selection = range(state.selection.start, min(state.selection.stop, len(melody)))
        self._seen = state.original, melody, state.note, state.selection


def settled(state: ComposeState) -> ComposeState:
    """With the sampler paused, so that the notes hold still while they are worked on."""
    if state.studio.sampler.running:
        state.studio.sampler.pause()
        state.reload()
    return state


def _renumbered(before: Melody, after: Melody) -> bool:
    """Notes that only took other pitches, or only moved in time, keep their numbers."""
    return not (
        np.array_equal(before.onsets, after.onsets) or np.array_equal(before.pitches, after.pitches)
    )
