import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import miniaudio
import numpy as np
import pytest
from sound_fixtures import Synthesiser, over, part

from descant_engine.errors import DescantError
from descant_engine.music import Part, Repeat, Score
from descant_sessions import Session


def test_notes_arrive_in_order_through_a_real_port(synthesiser, session, tune):
    melody = tune("C4 E4 E4 G4:0.5 C5:2")
    playback = session.sound.play(melody, tempo=900, instrument="oboe")
    playback.wait()
    assert playback.finished
    assert synthesiser.hear(5) == melody.pitches.tolist()
    synthesiser.until(lambda: not synthesiser.held)
    assert [message.type for message in synthesiser.messages[1:]] == ["note_on", "note_off"] * 5
    assert synthesiser.messages[0].program == 68


def test_stopping_releases_the_note_and_is_not_a_full_hearing(synthesiser, session, tune):
    playback = session.sound.play(tune("C4:64 D4"))
    synthesiser.hear(1)
    assert 0 <= session.sound.position < 64
    session.sound.stop()
    synthesiser.until(lambda: not synthesiser.held)
    assert (playback.finished, session.sound.position, synthesiser.pitches) == (False, None, [60])


def test_a_loop_repeats_its_stretch(synthesiser, session, tune):
    session.sound.play(tune("C4 D4 E4 F4"), 1, 3, tempo=1000, loop=True)
    assert synthesiser.hear(5)[:5] == [62, 64, 62, 64, 62]


def test_a_unison_lasts_until_its_longer_note_ends(synthesiser, session):
    notes = [(0.0, 4.0, 60), (1.0, 1.0, 60), (3.0, 0.5, 67)]
    parts = tuple(Part("part", *(np.array([value]) for value in note)) for note in notes)
    session.sound.play(Score("unison", parts), tempo=1000).wait()
    synthesiser.until(lambda: len(synthesiser.messages) == 6)
    assert (synthesiser.messages[-1].type, synthesiser.messages[-1].note) == ("note_off", 60)


def test_other_parts_have_their_own_channels_and_instruments(synthesiser, session, tune):
    band = part((0, 64, 60), program=32), part((0, 64, 55))
    melody = over(tune("C4:64"), *band, drums=(part((0, 64, 36)),))
    session.sound.play(melody, instrument="oboe")
    synthesiser.hear(4)
    programs, notes = synthesiser.messages[:2], synthesiser.messages[2:]
    assert [(message.channel, message.program) for message in programs] == [(1, 32), (0, 68)]
    heard = {note.channel: (note.note, note.velocity) for note in notes}
    assert heard == {0: (60, 80), 1: (60, 60), 2: (55, 60), 9: (36, 60)}
    session.sound.stop()
    synthesiser.until(lambda: not synthesiser.held)

    synthesiser.messages.clear()
    session.sound.play(over(tune("C4"), part((0, 1, 48))), tempo=1000).wait()
    synthesiser.hear(2)
    assert (synthesiser.messages[0].channel, synthesiser.messages[0].program) == (1, 0)


def test_muting_the_other_parts_is_remembered(session, tune):
    melody = over(tune("C4"), part((0, 1, 48)))
    assert session.sound.performance(melody).pitches.tolist() == [60, 48]
    session.sound.accompany(False)
    with Session(session.path) as later:
        assert later.sound.performance(melody).pitches.tolist() == [60]
        assert later.sound.performance(melody, accompanied=True).pitches.tolist() == [60, 48]


def test_a_note_held_over_a_repeat_sign_is_released(synthesiser, session, tune):
    melody = over(tune("C4 D4 E4").with_timeline(repeats=(Repeat(0, 2),)), part((0, 3, 48)))
    session.sound.play(melody, tempo=1000).wait()
    assert [pitch for pitch in synthesiser.hear(7) if pitch > 48] == [60, 62, 60, 62, 64]
    synthesiser.until(lambda: not synthesiser.held)


def test_an_audition_does_not_stop_the_piece(synthesiser, session, tune):
    playback = session.sound.play(tune("C4:64"))
    session.sound.audition(72, 0.05)
    assert sorted(synthesiser.hear(2)) == [60, 72]
    synthesiser.until(lambda: synthesiser.held == [60])
    assert playback.playing


def test_a_port_that_vanishes_stops_play_and_another_stands_in(synthesiser, speaker, session, tune):
    session.sound.choose("test synth")
    playback = session.sound.play(tune("C4:64"))
    synthesiser.hear(1)
    synthesiser.port.close()
    with pytest.raises(DescantError, match="'Test Synth:in' has gone"):
        playback.wait()
    session.sound.play(tune("C4:0.1")).wait()
    assert session.sound.where == "built-in piano (Test Synth:in is missing)"


def test_a_synthesiser_that_was_restarted_is_found_again(synthesiser, session, tune):
    before = session.sound.output
    synthesiser.port.close()
    synthesiser.until(lambda: not before.alive)
    again = Synthesiser()
    with closing(again.port):
        session.sound.play(tune("D4:0.1")).wait()
        assert again.hear(1) == [62]


@pytest.mark.parametrize("name", ["Midi Through", "USB Keys"])
def test_a_port_that_may_be_silent_loses_to_the_built_in_piano(jack, speaker, session, name):
    with closing(Synthesiser(name).port):
        assert session.sound.where == "built-in piano"


def test_the_choice_is_remembered(synthesiser, speaker, session):
    session.sound.configure("built-in", "flute", 72)
    with pytest.raises(DescantError, match="Nearest: flute"):
        session.sound.configure("auto", "floot", 100)
    with Session(session.path) as later:
        sound = later.sound
        assert (sound.where, sound.instrument, sound.tempo) == ("built-in piano", "flute", 72)


def test_a_daw_can_connect_to_the_virtual_port(jack, session, tune):
    session.sound.choose("virtual")
    daw = Synthesiser("DAW", source="Descant:out")
    with closing(daw.port):
        session.sound.play(tune("A4"), tempo=600).wait()
        assert daw.hear(1) == [69]


def test_a_port_numbered_as_on_windows_is_found_after_replugging(jack, session, tune):
    with closing(Synthesiser("USB", "Organ 0").port):
        session.sound.choose("organ")
        session.sound.close()
    first, organ = Synthesiser("Box", "Synth 0"), Synthesiser("USB", "Organ 1")
    with closing(first.port), closing(organ.port):
        session.sound.play(tune("D4:0.1")).wait()
        assert (session.sound.where, organ.hear(1)) == ("USB:Organ", [62])


def test_a_number_that_is_part_of_a_name_is_not_ignored(jack, speaker, session):
    with closing(Synthesiser("IAC", "Bus 1").port):
        session.sound.choose("bus 1")
        session.sound.close()
    with closing(Synthesiser("IAC", "Bus 2").port):
        assert session.sound.where == "built-in piano (IAC:Bus 1 is missing)"


def test_what_descant_plays_is_not_offered_as_an_input(synthesiser, session):
    assert (session.sound.where, session.sound.inputs()) == ("Test Synth:in", [])


def test_ports_can_be_listed_by_several_threads_at_once(synthesiser, session):
    with ThreadPoolExecutor(4) as threads:
        lists = list(threads.map(lambda _: session.sound.outputs(), range(12)))
    assert all("Test Synth:in" in outputs for outputs in lists)


def test_a_sound_card_that_will_not_start_is_a_plain_message(speaker, session, monkeypatch):
    def refuse(device, stream):
        raise miniaudio.MiniaudioError("failed to start audio device", -1)

    monkeypatch.setattr(miniaudio.PlaybackDevice, "start", refuse)
    assert session.sound.where == "no sound"
    with pytest.raises(DescantError, match="would not start"):
        session.sound.choose("built-in")


def test_the_built_in_piano_plays_in_real_time(speaker, session, tune):
    began = time.perf_counter()
    playback = session.sound.play(tune("C4 D4"), tempo=600)
    playback.wait()
    assert playback.finished and session.sound.audible
    assert time.perf_counter() - began >= 0.2


def test_with_no_sound_the_playhead_still_moves_and_nothing_is_printed(session, tune, capfd):
    session.sound.play(tune("C4:64"), 8)
    time.sleep(0.05)
    assert session.sound.position > 8
    assert (session.sound.audible, session.sound.where) == (False, "no sound")
    assert capfd.readouterr() == ("", "")
