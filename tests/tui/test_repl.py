import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from descant_tui.commands.completion import complete
from descant_tui.commands.shell import Shell


@pytest.fixture
def script(descant, monkeypatch):
    def run(text, *options):
        monkeypatch.setattr(sys, "stdin", io.StringIO(text))
        return descant.run("repl", *options)

    return run


@pytest.fixture
def shell(session, tune):
    session.corpora.create("folk songs", [tune("C4 D4", "F#4 air"), tune("E4 F4", "reel")])
    opened = Shell()
    opened.session = session
    return opened


def test_a_script_stops_at_its_first_error(script, session):
    status, _, err = script("ports --tempo 60\nplya\nports --tempo 70\n")
    assert (status, session.sound.tempo) == (2, 60)
    assert err.startswith("Unknown command 'plya'. Nearest: play")


def test_a_script_is_read_as_people_write_it(script, shell, tmp_path):
    text = (
        "\ufeff# Don't mind this\r\n\r\n"
        f"descant play 'folk songs/F#4 air' --wav {tmp_path}/F#4.wav  # it's a comment\r\n"
        "quit\nnever read\n"
    )
    status, out, _ = script(text, "--json")
    assert (status, json.loads(out)["melody"]) == (0, "F#4 air")
    assert (tmp_path / "F#4.wav").exists()


@pytest.mark.parametrize("line", ["repl", "--json", "play 'unclosed"])
def test_a_line_that_cannot_run_gets_one_line(script, line):
    status, _, err = script(line)
    assert status != 0 and len(err.splitlines()) == 1


def test_the_prompt_outlives_errors_and_remembers_history(descant, session, monkeypatch):
    def type_in(keys):
        with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
            pipe.send_text(keys)
            return descant.run("repl")

    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    status, _, err = type_in("plya\rhalf a line\x03ports --tempo 66\r\x04")
    assert (status, len(err.splitlines()), session.sound.tempo) == (0, 1, 66)
    assert session.preferences.get("typed commands") == ["plya", "ports --tempo 66"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pl", ["play"]),
        ("help por", ["ports"]),
        ("corpus ad", ["add"]),
        ("play x --lo", ["--loop"]),
        ("play --instrument ob", ["oboe"]),
        ("play --loop fol", ["'folk songs/'"]),
        ("play 'folk songs/'R", ["'folk songs/reel'"]),
        ("play chorales/bwv359", ["chorales/bwv359"]),
        ("evaluate --corpus fol", ["'folk songs'"]),
        ("evaluate --memory bo", ["both", "both+"]),
        ("compose --model d", ["D"]),
        ("ports --use vir", ["virtual"]),
        ("play --wav sess", ["session.db"]),
    ],
)
def test_completion(shell, tmp_path, monkeypatch, line, offered):
    monkeypatch.chdir(tmp_path)
    assert [choice.text for choice in complete(line, shell)] == offered


def test_completion_takes_any_text(shell):
    words = st.sampled_from(["play ", "help ", "--wav ", "corpus ", "'", '"', "~", "/", "\0", "-"])

    @given(st.lists(words | st.text(max_size=3)).map("".join))
    def check(line):
        assert all(0 <= choice.start <= len(line) for choice in complete(line, shell))

    check()


def test_help_loads_no_heavy_library():
    code = "import sys, descant_tui.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "textual", "rich", "prompt_toolkit", "sqlite_utils"} & set(loaded)
