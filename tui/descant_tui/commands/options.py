"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from descant_engine.compose.settings import Settings
    from descant_engine.music import Melody

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def bundle(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def one_of(*choices: str) -> "click.Choice[str]":
    return click.Choice(choices, case_sensitive=False)


model_option = click.option(
    "--model", metavar="MODEL", help="A trained model, or A to E on the chorales.  [default: E]"
)
corpus_option = click.option(
    "--corpus", metavar="CORPUS", default="chorales", help="What to learn."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**62), help="The same seed gives the same result."
)
force_option = click.option("--force", is_flag=True, help="Overwrite what is there.")
folds_option = click.option("--folds", type=int, default=10, help="Melody i goes to fold i mod k.")

memory_options = bundle(
    click.option(
        "--memory",
        type=one_of("ltm", "ltm+", "stm", "both", "both+"),
        help="Long-term, short-term or both; with + the long-term memory keeps learning.",
    ),
    click.option(
        "--rhythm",
        type=one_of("known", "unknown"),
        help="Whether a note's own rhythm and phrasing are known when its pitch is predicted.",
    ),
    click.option("--order-bound", type=int, help="The longest context, in notes."),
    click.option("--ltm-escape", type=one_of(*"ABCDX"), help="PPM escape method.  [default: C]"),
    click.option("--stm-escape", type=one_of(*"ABCDX"), help="PPM escape method.  [default: X]"),
    click.option("--viewpoint-bias", type=float, help="Trust in certain viewpoints.  [default: 2]"),
    click.option("--memory-bias", type=float, help="Trust in the surer memory.  [default: 7]"),
)
system_options = bundle(
    click.option("--system", metavar="A..E", help="The paper's A to D, or E.  [default: E]"),
    click.option(
        "--viewpoints", help="Instead of a system: a list such as 'Pitch Interval*Duration'."
    ),
    memory_options,
)

wish_options = bundle(
    click.option("--range", "compass", metavar="LOW-HIGH", help="Stay within, say, C4-G5."),
    click.option("--in-key", is_flag=True, help="Use only the key's notes."),
    click.option("--temperature", default=1.0, help="Below 1 is tamer, and above 1 wilder."),
    click.option("--form", help="free; base, to keep the base's repeats; or letters such as AABA."),
    click.option("--max-copy", type=int, help="The longest quotation from the corpus; 0 for any."),
    click.option(
        "--steer",
        type=one_of("paper", "ratings"),
        help="Lean towards what the paper's judges liked, or your own ratings.",
    ),
    click.option(
        "--sampler",
        type=one_of("metropolis", "block", "gibbs", "walk"),
        help="By default metropolis for A to D, and block for E.",
    ),
    click.option("--iterations", type=int, help="How long to sample; by default, long enough."),
)
base_options = bundle(
    click.option("--lock", metavar="NOTES", help="Keep these, as in 1-4,12,last or 'bars 1-2'."),
    click.option("--only", metavar="NOTES", help="Change only these."),
    click.option("--closeness", default=0.0, help="Stay close to the base: 1 is some, 3 is very."),
)


def settings_from(
    base: "Melody | None",
    compass: str | None = None,
    lock: str | None = None,
    only: str | None = None,
    **others: Any,
) -> "Settings":
    """The settings that `wish_options` and `base_options` ask for."""
    from descant_engine.compose.settings import Settings, parse_compass
    from descant_engine.music.selection import parse_notes

    locks, free = (parse_notes(text, base) if base and text else () for text in (lock, only))
    span = parse_compass(compass) if compass else None
    return Settings(locks=locks, only=free, compass=span, **others)
