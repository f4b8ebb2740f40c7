import runpy
from pathlib import Path

import click
import pytest

REFERENCE = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "reference.py"))


def test_the_reference_is_current():
    written = REFERENCE["PAGE"].read_text("utf-8")
    assert written == REFERENCE["page"](), "run: uv run python docs/reference.py"


@pytest.mark.parametrize("name", [name for name, _ in REFERENCE["commands"]()])
def test_every_command_and_option_has_help(descant, name):
    command = dict(REFERENCE["commands"]())[name]
    assert command.help
    assert not [p.name for p in command.params if isinstance(p, click.Option) and not p.help]
    assert f"Usage: descant {name}" in descant("help", *name.split())
