import pytest

from descant_tui.app import DescantApp
from descant_tui.screens.base import DescantScreen

ABC = "X:1\nT:[b]Air\nM:3/4\nL:1/4\nK:G\nGAB|c2B|AGF|G3|\n\nX:2\nT:Reel\nL:1/4\nK:D\nDFAd|AFED|\n"


class Compose(DescantScreen):
    sent = None

    def on_melody_sent(self, message):
        self.sent = message.name

    def on_model_sent(self, message):
        self.sent = message.model


@pytest.fixture(autouse=True)
def compose_screen(monkeypatch):
    monkeypatch.setitem(DescantApp.MODES, "compose", Compose)


async def test_browse_hear_and_compose(synthesiser, open_app, session):
    async with open_app("library") as user:
        await user.until(lambda: "bwv253" in user.text, seconds=120)
        await user.press("enter", "slash")
        await user.enter("359")
        await user.press("space")
        assert session.melodies.find("chorales/bwv359").pitches[0] in synthesiser.hear(4)[:4]
        await user.until(lambda: "▼" in user.text)
        await user.press("enter")
        await user.until(lambda: getattr(user.app.screen, "sent", None) == "chorales/bwv359")
        synthesiser.until(lambda: not synthesiser.held)


async def test_import_train_compare_rename_and_delete(open_app, session, tmp_path):
    (folder := tmp_path / "[tunes]").mkdir()
    (folder / "two.abc").write_text(ABC)
    (folder / "broken.mid").write_text("not MIDI")
    async with open_app("library") as user:
        await user.press("i")
        await user.enter(f"{folder}/")
        await user.press("enter")
        await user.until(lambda: "broken.mid: it is not a MIDI file" in user.text)
        await user.press("escape")
        await user.until(lambda: "[b]Air" in user.text and "[tunes]" in user.text)

        await user.press("t", "down", "down", "down")
        await user.enter("Pitch Intreval")
        assert "Nearest: Interval" in user.text
        await user.enter("Pitch Interval")
        await user.until(lambda: user.app.screen.models.current == "[tunes]-custom")
        await user.press("v", "n")
        await user.enter("mine")
        entry = session.models.entry("mine")
        assert (entry.corpus, entry.system.viewpoints) == ("[tunes]", "Pitch Interval")
        await user.until(lambda: f"▆ {entry.bits_per_note:.3f}" in user.text)

        await user.press("left", "d", "n")
        assert "[tunes]" in session.corpora.names()
        await user.press("d", "y", "m", "enter")
        assert "[tunes]" not in session.corpora.names()
        await user.until(lambda: getattr(user.app.screen, "sent", None) == "mine")


async def test_only_a_session_can_be_switched_to(open_app, tmp_path):
    (tmp_path / "notes.txt").write_text("not a session, though long enough to be looked into" * 9)
    async with open_app("library") as user:
        await user.press("s")
        await user.enter(f"{tmp_path}/notes.txt")
        assert "is not a Descant session" in user.notices[-1]
        await user.press("s")
        await user.enter(f"{tmp_path}/class.db")
        await user.press("y")
    assert user.app.return_value == tmp_path / "class.db"
