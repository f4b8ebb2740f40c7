import os
import subprocess
import sys


def test_pipes_carry_utf8_under_windows_default_encoding(session, tune):
    session.corpora.create("own", [tune("C4 E4 G4", "Dvořák♯")])
    program = [sys.executable, "-c", "from descant_tui.main import main; main()"]
    done = subprocess.run(
        [*program, "--session", session.path, "repl"],
        input="show own/Dvořák♯\nshow Janáček\n",
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="utf-8",
    )
    assert "Dvořák♯" in done.stdout
    assert "♩" in done.stdout
    assert "Janáček" in done.stderr
