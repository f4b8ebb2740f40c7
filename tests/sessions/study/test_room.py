import re

import numpy as np
import pytest

from descant_engine.errors import Cancelled, DescantError
from descant_engine.study.protocol import Protocol, scales
from descant_sessions import Session
from descant_sessions.studies import Slot


def by_blind_name(session, scale=None):
    """Each judge's ratings in the order of the answer sheet, with 0 for a missing one."""
    study, ratings = session.studies.get("s"), session.studies.analyse("s", scale=scale).ratings
    rated = dict(zip(ratings.stimuli, np.nan_to_num(ratings.values).T.tolist(), strict=True))
    none = [0] * len(ratings.judges)
    columns = [rated.get(study.stimuli[code].name, none) for code in sorted(study.tests)]
    return dict(zip(ratings.judges, np.transpose(columns).tolist(), strict=True))


def test_sheets_and_polls_reach_the_melodies_that_were_played(session, make):
    study, room = make(), session.studies.room("s")
    played = room.play(2).performance.pitches
    assert (played == study.stimuli["melody-2"].melody.pitches).all()
    room.enter_sheet(" Ann  Lee ", "123 4.6")
    room.enter_sheet("7", "７, 6; 5 - X 2")
    session.studies.room("s").enter_poll(5, "31")
    assert by_blind_name(session) == {"Ann Lee": [1, 2, 3, 4, 3, 6], "7": [7, 6, 5, 0, 1, 2]}
    assert [each.rated for each in session.studies.judges("s")] == [6, 5]


def test_a_sheet_has_each_scale_in_turn(session, make):
    make(protocol=Protocol(scales(["appeal"])), each=1)
    room = session.studies.room("s")
    room.enter_poll(1, "17 26")
    room.enter_sheet("SEAT-2", "26 35")
    assert by_blind_name(session) == {"seat-1": [1, 0], "seat-2": [2, 3]}
    assert by_blind_name(session, "appeal") == {"seat-1": [7, 0], "seat-2": [6, 5]}


def test_a_slip_is_refused_and_changes_nothing(session, make, answer):
    make()
    answer(session.studies.sit("s", "Solo"), 3)
    room = session.studies.room("s")
    room.enter_sheet("Sam", "111111")
    before = session.path.read_bytes()
    for slip, complaint in [
        (lambda: room.enter_sheet("Jo", "12345"), "5 ratings, and a sheet has 6"),
        (lambda: room.enter_sheet("Jo", "123856"), "Rating 4 is '8'"),
        (lambda: room.enter_sheet("sam", "111112"), "already given melody 6 a 1"),
        (lambda: room.enter_sheet("solo", "111111"), "judge named 'solo' already"),
        (lambda: room.enter_poll(7, "1"), "from 1 to 6"),
        (lambda: room.enter_poll(1, "12"), "a room of 1 has 1"),
        (lambda: room.add_judges("Al, Bo, al"), "judge named 'al' already"),
        (lambda: room.add_judges("0"), "from 1 to"),
        (lambda: room.enter(Slot("Sam", 1, "success"), 9), "from 1 to 7"),
    ]:
        with pytest.raises(DescantError, match=complaint):
            slip()
    assert session.path.read_bytes() == before and room.judges == ["Sam"]
    room.enter_sheet("sam", ".11112", force=True)
    assert by_blind_name(session)["Sam"] == [0, 1, 1, 1, 1, 2]


def test_another_teachers_room_is_handed_in(session, make, tmp_path):
    make()
    session.studies.share("s", tmp_path / "s.json")
    with Session(tmp_path / "laptop.db") as laptop:
        laptop.studies.room(laptop.studies.open(tmp_path / "s.json").name).enter_sheet(
            "A", "123456"
        )
        laptop.studies.hand_in("s", tmp_path / "r.json")
        assert laptop.studies.last_rated() is None
    session.studies.merge([tmp_path / "r.json"])
    assert by_blind_name(session) == {"A": [1, 2, 3, 4, 5, 6]}
    assert session.studies.room("s").judges == ["A"]


def test_playing_through_announces_each_melody_and_can_be_stopped(session, make):
    make(each=1)
    room, said = session.studies.room("s"), []
    room.play_through(lambda title, *_: said.append(title), gap=0.02)
    assert [*dict.fromkeys(said)][:3] == ["Practice 1 of 2", "Practice 2 of 2", "Melody 1 of 2"]
    assert room.playing == "Melody 2 of 2" and room.playback.finished

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        room.play_through(cancel)
    assert room.playing == "Practice 1 of 2" and not room.playback.playing


def test_the_answer_sheet_is_blind_and_keeps_text_as_text(session, make, tmp_path):
    make(protocol=Protocol(scales(["<b>=<script>?"])))
    session.studies.write_answer_sheet("s", tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text("utf-8")
    assert re.findall("<th>(.*?)</th>", page) == ["Practice 1", "Practice 2", *"123456"]
    assert "&lt;script&gt;?" in page and not re.search("<script|Mine|Yours|tunes", page)
