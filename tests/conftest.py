import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from descant_engine.music import Bars, Key, Melody, Meter, Timeline, parse_pitch
from descant_sessions import Session
from descant_tui.commands import run
from descant_tui.commands.shell import Shell

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_folders(request, tmp_path_factory):
    """Keep tests out of the user's own session and cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DESCANT_SESSION", str(tmp_path_factory.mktemp("home") / "session.db"))
        patch.setenv("DESCANT_CACHE", str(request.config.cache.mkdir("descant")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside the checkout")
    return folder


@pytest.fixture
def session(tmp_path):
    with Session(tmp_path / "session.db") as opened:
        yield opened


class Terminal:
    """Runs commands as the shell does, on the same file as the `session` fixture."""

    def __init__(self, path, capsys):
        self.path, self.capsys = path, capsys

    def run(self, *arguments):
        shell = Shell()
        try:
            status = run(["--session", str(self.path), *map(str, arguments)], shell)
        finally:
            shell.close()
        return status, *self.capsys.readouterr()

    def __call__(self, *arguments):
        status, out, err = self.run(*arguments)
        assert status == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def refusal(self, *arguments):
        status, _, err = self.run(*arguments)
        assert status != 0
        assert len(err.splitlines()) == 1, err
        return err


@pytest.fixture
def descant(tmp_path, capsys):
    return Terminal(tmp_path / "session.db", capsys)


@pytest.fixture(scope="session")
def tune():
    """Makes a melody from text such as `C4 D4:0.5 E4:2. G4`, where a full stop ends a phrase."""

    def make(text, name="tune", key="C major", meter="4/4", start=0.0):
        words = text.split()
        notes = [word.removesuffix(".").partition(":") for word in words]
        durations = np.array([float(duration or 1) for _, _, duration in notes])
        return Melody(
            name,
            start + np.cumsum(durations) - durations,
            durations,
            np.array([parse_pitch(pitch) for pitch, _, _ in notes]),
            np.array([word.endswith(".") for word in words[:-1]] + [True]),
            Timeline.of(Bars.of(Meter.parse(meter), start), Key.parse(key)),
        )

    return make


@pytest.fixture(scope="session")
def chorales(private_folders):
    with Session() as session:
        return session.corpora.melodies("chorales")


@pytest.fixture(scope="session")
def reference(shared, private_folders):
    """The paper's 185 chorale melodies."""
    with Session() as session:
        return [each.melody for each in session.melodies.read(shared / "reference/chorales185.csv")]
