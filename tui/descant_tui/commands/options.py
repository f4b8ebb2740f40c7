"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from descant_engine.compose.settings import MODEL, SEED, SETTINGS, Setting, Settings

if TYPE_CHECKING:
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
    "--model", metavar="MODEL", help=f"{MODEL.help}  [default: the style that suits]"
)
corpus_option = click.option(
    "--corpus", metavar="CORPUS", default="chorales", help="What to learn; a,b joins two."
)
seed_option = click.option("--seed", type=click.IntRange(0, 2**62), help=SEED.help)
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


def _setting_option(field: str, setting: Setting) -> Callable[[Any], Any]:
    kind = one_of(*setting.choices) if setting.choices else setting.parse
    return click.option(
        f"--{setting.name}",
        field,
        is_flag=setting.is_switch,
        type=None if setting.is_switch else kind,
        default=getattr(Settings, field),
        metavar=setting.metavar,
        help=setting.help,
    )


sampler_options = bundle(*(_setting_option(f, s) for f, s in SETTINGS.items() if not s.needs_base))
base_options = bundle(
    click.option("--lock", metavar="NOTES", help="Keep these, as in 1-4,12,last or 'bars 1-2'."),
    click.option("--only", metavar="NOTES", help="Change only these."),
    *(_setting_option(f, s) for f, s in SETTINGS.items() if s.needs_base),
)


def settings_from(
    base: "Melody | None", lock: str | None = None, only: str | None = None, **others: Any
) -> Settings:
    """The settings that `sampler_options` and `base_options` ask for."""
    from descant_engine.music.selection import parse_notes

    locks, free = (parse_notes(text, base) if base and text else () for text in (lock, only))
    return Settings(locks=locks, only=free, **others)
