"""From the paths that a user gives to readings of the melodies in them."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from descant_engine import formats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats.spreadsheet import naming
from descant_engine.inference import Choices, Reading, interpret
from descant_engine.music import Score
from descant_engine.paths import located


@dataclass(frozen=True)
class Outcome:
    """What came of one file: its melodies, or the reason why there are none."""

    path: Path
    readings: list[Reading] = field(default_factory=list)
    failure: str = ""


def read_file(path: Path, choices: Choices) -> list[Reading]:
    scores = formats.read(path)
    with naming(path):
        return [interpret(score, choices) for score in scores]


def read_tune(path: Path, wanted: str, choices: Choices) -> Reading:
    score = read_piece(path, wanted)
    with naming(path):
        return interpret(score, choices)


def read_piece(path: Path, wanted: str) -> Score:
    """One piece of a file: by its own number, as in ABC's X:, or else by its name or its place."""
    scores = formats.read(path)
    numbers = [score.number for score in scores if score.number is not None]
    # A place must not pass for a number that the file skips.
    by_place = len(set(numbers)) < len(scores) or min(numbers) > len(scores)
    named = {str(place): score for place, score in enumerate(scores, 1) if by_place}
    named |= {score.name: score for score in reversed(scores)}
    named |= {str(score.number): score for score in reversed(scores) if score.number is not None}
    if (score := named.get(wanted) or named.get(wanted.lstrip("0"))) is None:
        raise unknown("melody", wanted, named)
    return score


def try_file(choices: Choices, path: Path) -> Outcome:
    try:
        return Outcome(path, read_file(path, choices))
    except DescantError as error:
        return Outcome(path, failure=str(error).removeprefix(f"{path}: "))


def gather(patterns: Iterable[Path | str]) -> tuple[list[Path], list[Path]]:
    """The files to read, and those in folders that are not of a kind that Descant reads."""
    wanted: dict[Path, Path] = {}
    others: list[Path] = []
    for pattern in patterns:
        path = located(pattern)
        found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        if not found:
            raise DescantError(f"{pattern}: No such file or directory.")
        for match in found:
            for file in _inside(match) if match.is_dir() else [match]:
                if file.suffix.lower() in formats.READERS or file == path:
                    wanted.setdefault(file.resolve(), file)
                else:
                    others.append(file)
    return list(wanted.values()), list(dict.fromkeys(others))


def _inside(folder: Path) -> list[Path]:
    def hidden(path: Path) -> bool:
        return any(part.startswith(".") for part in path.relative_to(folder).parts)

    return sorted(path for path in folder.rglob("*") if not (path.is_dir() or hidden(path)))
