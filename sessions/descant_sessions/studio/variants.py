"""The tree of saved melodies that grows from the one that was opened."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from descant_engine.errors import DescantError
from descant_engine.music import Melody
from descant_engine.music.likeness import changed_bars, contour, contour_bars
from descant_sessions.quick_ratings import QuickRatings
from descant_sessions.saved import SavedMelodies, same_key_and_time
from descant_sessions.store import Store
from descant_sessions.studio.advice import Advice
from descant_sessions.studio.sampler import Sampler
from descant_sessions.studio.sketch import Sketch, Sketchbook
from descant_sessions.studio.sketch_composer import SketchComposer

if TYPE_CHECKING:
    from descant_engine.model.model import Model
    from descant_sessions.compositions import Composition, Finished

CONTOUR_POINTS = 48


class Variant(NamedTuple):
    id: int
    name: str
    depth: int
    starred: bool
    rating: int | None
    model: str | None
    """None for the original and for edits by hand."""
    seed: int | None
    bits_per_note: float | None = None
    """Once measured: by the sketch's model, whichever one made it."""
    score: float | None = None
    """Once ranked: the points lost, or the rating predicted."""
    contour: Sequence[float] = ()
    """Once outlined: its mean pitch in equal stretches of time."""
    contour_bars: Sequence[int] = ()
    changed_bars: Sequence[int] = ()
    """Once outlined: where it differs from the melody that it was made from."""


class Variants:
    def __init__(
        self,
        store: Store,
        saved: SavedMelodies,
        ratings: QuickRatings,
        book: Sketchbook,
        composer: SketchComposer,
        sampler: Sampler,
        advice: Advice,
        go_to: Callable[[str], object],
    ) -> None:
        self._store, self._saved, self._ratings, self._book = store, saved, ratings, book
        self._composer, self._sampler, self._advice, self._go_to = composer, sampler, advice, go_to
        self.original, self.keep, self.name = composer.original, sampler.keep, saved.name_of
        self._bits = WeakKeyDictionary["Model", dict[int, float]]()

    def tree(self, sketch: Sketch) -> list[Variant]:
        """The sketch's whole family, each variant after its parent."""
        if not (root := self._saved.root(sketch.variant)):
            return []
        children, ratings = defaultdict(list), self._ratings.by_fingerprint()
        for row in reversed(self._saved.family(root)):
            children[row["parent"]].append(row)
        tree, waiting = [], [(row, 0) for row in children[None]]
        while waiting:
            row, depth = waiting.pop()
            marks = bool(row["starred"]), ratings.get(row["fingerprint"])
            making = row["model"], row["seed"]
            tree.append(Variant(row["id"], row["name"], depth, *marks, *making))
            waiting += [(child, depth + 1) for child in children[row["id"]]]
        return tree

    def outlined(self, variant: Variant) -> Variant:
        """With its contour and changed bars."""
        if not (saved := self._saved.by_id(variant.id)):
            return variant
        melody, parent = saved.unaccompanied, self._saved.find(saved.parent)
        return variant._replace(
            contour=contour(melody, CONTOUR_POINTS).round(2).tolist(),
            contour_bars=contour_bars(melody, CONTOUR_POINTS),
            changed_bars=changed_bars(melody, parent.unaccompanied) if parent else [],
        )

    def measured(self, sketch: Sketch, variants: Sequence[Variant]) -> list[Variant]:
        """With their bits a note, which can be compared because they all come from one model."""
        model = self._composer.model(sketch)
        known = self._bits.setdefault(model, {})
        for variant in variants:
            if variant.id not in known and (saved := self._saved.by_id(variant.id)):
                with suppress(DescantError):  # It may be too long, or outside the model's pitches.
                    known[variant.id] = model.advise(saved.melody).bits_per_note
        return [variant._replace(bits_per_note=known.get(variant.id)) for variant in variants]

    def number(self, name: str) -> int | None:
        return saved.id if (saved := self._saved.find(name)) else None

    def add_root(self, melody: Melody, source: str | None, part: int | None) -> int:
        """Save a melody as the root of a tree, unless it is one already."""
        # However it is edited from now on, a model that has learned it must leave it out.
        origin = {"source": source, "part": part, "left_out": [melody.name]}
        with self._store.write():
            known = (
                saved
                for saved in self._saved.with_notes(melody)
                if not saved.parent and saved.origin.get("source") == source
                if same_key_and_time(saved.melody, melody)
            )
            root = next(known, None) or self._saved.get(self._saved.add(melody, origin).name)
            # What the shell composed from the same base belongs in the same tree.
            self._saved.adopt_variants(root)
            return root.id

    def make(
        self, count: int, only: Sequence[int] = (), finished: "Finished" = lambda _: None
    ) -> list["Composition"]:
        """Compose variants of the current melody, or of some of its notes. Each is saved as it
        is finished, and the first is opened at once."""
        self.keep()
        sketch, first = self._book.sketch, True

        def arrived(made: list["Composition"]) -> None:
            nonlocal first
            if first:
                first = False
                self.open_made(sketch, made[0].melody)
            finished(made)

        return self._composer.variants(sketch, count, only, arrived)

    def open_made(self, sketch: Sketch, made: Melody) -> None:
        """Go from a sketch to a variant of it, unless the user has gone on editing meanwhile."""
        with self._book.lock, self._store.write():
            if not self._book.outdated(sketch) and not self._sampler.running:
                opened = replace(sketch.with_melody(made), variant=self.number(made.name))
                self._book.add(opened, f"open {made.name}")

    def try_out(self, count: int, only: Sequence[int] = ()) -> list["Composition"]:
        """Run chains from starts far apart, and save nothing, to see whether they converge."""
        self._sampler.pause()
        return self._composer.try_out(self._book.sketch, count, only)

    def star(self, name: str | None = None, starred: bool | None = None) -> tuple[str, bool]:
        """Star or unstar a saved melody, by default the current one, and by default the opposite
        of what it is. Returns its name and whether it is now starred."""
        name = name or self.keep()
        if starred is None:
            starred = not self._saved.get(name).starred
        self._saved.star(name, starred)
        return name, starred

    def ranked(self, sketch: Sketch, by: str = "paper") -> list[Variant]:
        """The sketch's family, the best first: by the paper's weights, or by the user's ratings."""
        tree = {variant.name: variant for variant in self.tree(sketch)}
        best = self._advice.rank(sketch, list(tree), by)
        return [
            tree[one.melody.name]._replace(
                score=one.points_lost if by == "paper" else one.predicted
            )
            for one in best
        ]

    def delete(self, name: str) -> None:
        """Delete a variant. Its children, and any sketch of it, pass to its parent."""
        with self._book.lock, self._store.write():
            saved = self._saved.find(name)
            if not (saved and saved.parent):
                raise DescantError("The original stays. To delete it, use the Library.")
            if self._book.sketch.variant == saved.id:
                self._go_to(saved.parent)
            heir = self.number(saved.parent)
            self._book.pass_on(saved.id, heir)
            self._saved.delete(name, heir)

    def related(self, one: Sketch, other: Sketch) -> bool:
        ours, theirs = self._saved.root(one.variant), self._saved.root(other.variant)
        return bool(ours and theirs and ours.id == theirs.id)
