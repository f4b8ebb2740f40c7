import numpy as np
import pytest

from descant_tui.screens.voices import show_among_voices
from descant_tui.screens.voices.names import fitted


async def test_it_opens_on_a_chorale_and_answers_each_setting(open_app):
    async with open_app("voices") as user:
        assert "▶ Soprano" in user.text
        seen = {user.text}
        for keys, shown in (
            (["pagedown", "pagedown"], "bar 3"),
            (["c"], "ID · 2 s"),
            (["right_square_bracket"], "ID · 3 s"),
            (["d"], "· entropy"),
        ):
            await user.press(*keys)
            assert shown in user.text
            seen.add(user.text)
        assert len(seen) == 5
        await user.press("w")
        await user.enter("0")
        assert "above zero" in user.text
        await user.enter("0.7")
        assert "ID · 0.7 s" in user.text


async def test_the_playhead_follows_the_sound_of_the_voices_chosen(open_app, session):
    async with open_app("voices") as user:
        view = user.app.screen.view
        soprano, *others = map(len, view.analysis.notes.score.parts)

        async def sounding(*keys):
            await user.press(*keys, "home")
            return len(session.sound.playback.performance.pitches)

        assert await sounding("space") == soprano + sum(others)
        start = view.analysis.notes.moments[0]
        await user.until(lambda: view.position > start + 0.1)
        assert await sounding("m") == sum(others)
        assert await sounding("m", "down", "s") == others[0]
        assert await sounding("s", "f") == soprano
        await user.press("space")
        assert session.sound.position is None


async def test_marks_are_scored_kept_and_exported(open_app, session, tmp_path):
    async with open_app("voices") as user:
        await user.press("x", "X", "down", "x")
        assert "◆" in user.text
        assert "◇" in user.text
        await user.press("e", "down", "down", "down", "enter")
        await user.enter(str(tmp_path / "marks.csv"))
    assert session.voices.open(tmp_path / "marks.csv").given.melody.sum() == 5
    async with open_app("voices") as user:
        assert "P 0.80  R 0.80  F 0.80" in user.text
        await user.press("t")
        await user.until(lambda: "4 s R" in user.text)


async def test_a_note_is_marked_by_clicking_it_twice(open_app, session):
    async with open_app("voices") as user:
        roll, notes = user.app.screen.view.roll, user.app.screen.piece.notes
        bass_note = notes.voices[3].start + 1
        x = 5 + int(roll.view.columns(notes.onsets[bass_note]))
        for _ in range(2):
            await user.pilot.click(roll, offset=(x, roll.size.height - 1))
        assert np.flatnonzero(session.voices.marks("chorales/bwv359").melody) == [bass_note]


async def test_the_foreground_goes_to_compose_and_comes_back(open_app, session, monkeypatch):
    async with open_app("voices") as user:
        sent = []
        monkeypatch.setattr(user.app, "send_to_compose", lambda *melody: sent.append(melody))
        await user.press("g")
        await user.enter("bars 1-2")
        ((melody, name),) = sent
        assert melody.same_notes(session.melodies.find(name))
        show_among_voices(user.app, melody.with_pitches(melody.pitches + 2), name)
        await user.until(lambda: "foreground in bwv359" in user.text)
        assert any("it leads" in notice for notice in user.notices)


async def test_twenty_five_parts_fit_a_small_terminal(open_app, ensemble):
    async with open_app("voices") as user:
        user.app.screen.open(ensemble(*(f"{40 + n} {42 + n} {45 + n}" for n in range(25))))
        await user.until(lambda: all(f"Voice {n} " in user.text for n in range(1, 26)))


async def test_a_file_that_has_gone_gives_way_to_the_chorale(open_app, session, tmp_path):
    session.preferences.set("voices", str(tmp_path / "gone.mid"))
    async with open_app("voices") as user:
        await user.until(lambda: "Soprano" in user.text)
        assert "gone.mid" in user.notices[0]


@pytest.mark.parametrize(
    ("name", "width", "short"),
    [("Clarinet in B♭ 2", 8, "Clarin 2"), ("Violin II", 4, "VlII"), ("小提琴", 5, "小提 ")],
)
def test_a_short_name_keeps_its_number(name, width, short):
    assert fitted(name, width) == short


async def test_a_voice_within_a_part_is_soloed_and_marked(open_app, session, piano_and_bass):
    session.preferences.set("voices", str(piano_and_bass))
    async with open_app("voices") as user:
        assert "▶ Piano, voice 1" in user.text
        await user.press("down", "x", "s", "home", "space")
        assert session.sound.playback.performance.pitches.tolist() == [67, 69, 71, 67]
    labels = session.voices.marks(piano_and_bass)
    assert labels.notes.pitches[labels.melody].tolist() == [67]


def test_a_short_name_keeps_its_voices_number():
    assert [fitted("Violin 1, voice 2", width) for width in (4, 9)] == ["V1·2", "Vln 1 v2 "]
