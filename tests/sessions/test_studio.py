import threading
from functools import partial
from random import Random

import pytest

from descant_engine.errors import Cancelled, DescantError
from descant_engine.music import editing
from descant_sessions import Session
from descant_sessions.accompaniments import same_music


@pytest.fixture
def studio(session):
    session.studio.set({"model": "B", "seed": "7", "iterations": "150"})
    return session.studio


def raise_note(studio, note):
    return studio.edit("raise", lambda melody: editing.stepped(melody, [note], 1)).melody


def tree(studio):
    return [(variant.name, variant.depth) for variant in studio.variants.tree(studio.sketch)]


def test_undo_and_redo_go_through_notes_locks_and_settings(studio):
    before = studio.melody
    raised = raise_note(studio, 0)
    studio.lock_only([0, 1])
    studio.set({"range": "C4-A5"})
    assert [studio.undo() for _ in range(3)] == ["set range", "change the locks", "raise"]
    assert studio.melody.same_notes(before)
    assert studio.redo() == "raise" and studio.melody.same_notes(raised)
    raise_note(studio, 5)
    with pytest.raises(DescantError, match="nothing to redo"):
        studio.redo()


def test_a_chain_goes_back_and_is_there_tomorrow(studio, session):
    ahead = studio.sampler.step(60)
    studio.sampler.back(25)
    with Session(session.path) as tomorrow:
        again = tomorrow.studio.sampler.step(25)
    assert again.step == ahead.step and again.melody.same_notes(ahead.melody)
    assert studio.sampler.back(99).melody.same_notes(session.melodies.find("chorales/bwv359"))
    with pytest.raises(DescantError, match="no step"):
        studio.sampler.back()


def test_a_long_chain_goes_on_in_a_later_session_without_starting_again(studio, session):
    ahead = studio.sampler.step(3010)
    studio.sampler.back(5)
    with Session(session.path) as tomorrow:
        reports = []
        tomorrow.progress = lambda task, done, total: reports.append((task, done))
        again = tomorrow.studio.sampler.step(5)
        assert min(done for task, done in reports if task.startswith("Catching up")) > 2950
        assert (again.step, again.acceptance) == (ahead.step, ahead.acceptance)
        early = tomorrow.studio.sampler.back(3000)
    studio.sampler.back(99)
    assert early.step == studio.sampler.step(10).step


@pytest.mark.parametrize("vary", ["rhythm", "both"])
def test_a_long_chain_of_rhythms_goes_on_without_starting_again(session, vary):
    studio = session.studio
    studio.open("M:4/4\nL:1/4\nK:C\nG,|CDEF|GAGE|FDEC|D2C|\nw:a b c d e f")
    studio.lock_only([5])
    studio.set({"vary": vary, "seed": "1", "temperature": "1.5"})
    ahead = studio.sampler.step(450)
    studio.sampler.back(40)
    with Session(session.path) as tomorrow:
        reports = []
        tomorrow.progress = lambda task, done, total: reports.append((task, done))
        again = tomorrow.studio.sampler.step(40)
    assert min(done for task, done in reports if task.startswith("Catching up")) > 350
    assert again.melody.same_notes(ahead.melody) and again.acceptance == ahead.acceptance


def test_a_long_history_is_small_and_comes_back_exactly(studio, session):
    studio.open("M:4/4\nL:1/8\nK:C\n" + "CDEF GABc|" * 250 + "\nw:" + "la di " * 1000)
    size, random, history = session.path.stat().st_size, Random(1), [studio.sketch]
    for _ in range(100):
        notes = random.sample(range(1500), random.choice([1, 1, 3]))
        change = random.choice([partial(editing.stepped, direction=1), editing.removed, None])
        edit = change and partial(change, notes=notes[: 1 if change is editing.removed else 3])
        history.append(studio.edit("edit", edit) if edit else studio.lock_only(notes))
    assert session.path.stat().st_size - size < 200_000
    for expected in reversed(history[:-1]):
        studio.undo()
        found = studio.sketch
        assert same_music(found.melody, expected.melody) and found.settings == expected.settings
    for _ in range(100):
        studio.redo()
    assert same_music(studio.melody, history[-1].melody)


def test_a_damaged_step_of_the_history_can_be_undone(studio, session):
    before = raise_note(studio, 0)
    raise_note(studio, 1)
    with session.store.write() as db:
        db.execute("update sketches set notes = x'00' where id = ?", [studio.sketch.number])
    with pytest.raises(DescantError, match="damaged"):
        _ = studio.sketch
    studio.undo()
    assert studio.melody.same_notes(before)


def test_variants_are_saved_as_they_come_and_outlast_a_cancel(studio, session):
    studio.set({"iterations": "2000"})
    told = []

    def cancel_after_one(*_):
        if told:
            raise Cancelled

    session.progress = cancel_after_one
    with pytest.raises(Cancelled):
        studio.variants.make(50, finished=told.extend)
    assert 0 < len(told) < 50 and [each.seed for each in told] == [*range(7, 7 + len(told))]
    assert [name for name, _ in tree(studio)[1:]] == [each.melody.name for each in told]
    assert studio.melody.name == told[0].melody.name


def test_variants_of_a_few_notes_differ_from_a_tune_that_the_style_knows(session):
    base = session.studio.melody
    made = session.studio.variants.make(8, range(9, 13))
    assert not any(each.melody.same_notes(base) for each in made)


def test_a_lesson_steps_from_one_real_proposal_to_the_next(studio):
    moments = [studio.sampler.step(real=True) for _ in range(20)]
    assert all(moment.step.outcome != "unchanged" for moment in moments)
    assert sum(moment.passed_over + 1 for moment in moments) == moments[-1].iteration > 20
    assert moments[-1].outcomes.sum() == 20


def test_a_run_makes_what_the_shell_would_and_keeps_it(studio, session):
    studio.sampler.step(3)
    studio.sampler.run()
    (same,) = session.composer.compose(
        "chorales/bwv359", "B", studio.sketch.settings, 7, save=False
    )
    assert studio.melody.same_notes(same.melody)
    assert tree(studio) == [("bwv359", 0), ("bwv359-2", 1)]
    assert session.melodies.origin("bwv359-2")["seed"] == 7


def test_only_the_unlocked_notes_of_a_selection_change(studio):
    before = studio.melody
    studio.lock_only([6])
    studio.set({"temperature": "3"})
    changed = editing.differences(studio.sampler.run(range(4, 12)).melody, before)
    assert changed and set(changed) <= set(range(4, 12)) - {6}
    assert studio.sketch.settings.locks == (6,)


def test_cancelling_a_run_pauses_it(studio, session):
    def stop(task, done, total):
        if task == "Sampling" and done > 5:
            raise Cancelled

    studio.set({"iterations": "100000"})
    session.progress = stop
    paused = studio.sampler.run()
    assert 5 < studio.sketch.chain.iteration == paused.iteration < 100_000
    assert studio.melody.same_notes(paused.melody) and len(tree(studio)) == 1


def test_an_edit_during_a_run_stops_it_and_is_not_overwritten(studio, session):
    under_way, edited = threading.Event(), threading.Event()

    def wait(task, done, total):
        if task == "Sampling" and done > 20:
            under_way.set()
            edited.wait(30)

    session.progress = wait
    run = threading.Thread(target=studio.sampler.run)
    run.start()
    assert under_way.wait(60)
    expected = editing.stepped(studio.sampler.live.melody, [0], 1)
    raise_note(studio, 0)
    edited.set()
    run.join()
    assert studio.melody.same_notes(expected)


def test_the_original_stays_out_of_the_model_after_edits(studio, session):
    edited = raise_note(studio, 3)
    for model in session.models.get("B", [edited]), studio.advice.model(studio.sketch):
        assert [melody.name for melody in model.left_out] == ["bwv359", "bwv360"]


def test_unsaved_work_is_kept_on_leaving_and_locks_stay_within_a_tree(studio, session):
    studio.lock_only([0])
    studio.variants.make(2)
    edited = raise_note(studio, 3)
    studio.open("bwv359-3")
    assert tree(studio) == [("bwv359", 0), ("bwv359-2", 1), ("bwv359-4", 2), ("bwv359-3", 1)]
    assert session.melodies.find("bwv359-4").same_notes(edited)
    assert studio.sketch.settings.locks == (0,)
    studio.variants.delete("bwv359-2")
    assert tree(studio) == [("bwv359", 0), ("bwv359-3", 1), ("bwv359-4", 1)]
    assert studio.open("chorales/bwv260").settings.locks == ()
    studio.open("chorales/bwv359")
    assert len(tree(studio)) == 3


def test_variants_composed_elsewhere_join_the_tree(studio, session):
    settings = studio.sketch.settings
    (made,) = session.composer.compose("chorales/bwv260", "B", settings)
    studio.open("chorales/bwv260")
    assert tree(studio)[1:] == [(made.melody.name, 1)]


def test_the_work_outlives_its_file_and_its_saved_copy(studio, session, tune, tmp_path):
    (file,) = session.melodies.export(melody := tune("G4 A4 B4 C5:2"), tmp_path / "mine.csv")
    name = studio.open(str(file)).melody.name
    file.unlink()
    session.melodies.delete(name)
    assert studio.melody.same_notes(melody)
    assert len(studio.variants.make(1)) == 1 and len(tree(studio)) == 2


def test_a_renamed_model_stays_in_use(studio, session):
    session.models.train("mine", "chorales", "A")
    studio.set({"model": "mine"})
    session.models.rename("mine", "ours")
    assert studio.sampler.step().model == "ours"


def test_a_bass_line_stays_in_its_register(studio, session):
    chorale = studio.melody
    studio.open(chorale.with_pitches(chorale.pitches - 24))
    assert abs(studio.sampler.run().melody.pitches.mean() - (chorale.pitches.mean() - 24)) < 6


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"range": "C2-C3"}, r"Locked note 1 \(C#5\) is outside the range C2-C3"),
        ({"temperature": "warm"}, "must be a number"),
        ({"temperature": "nan"}, "from 0.05 to 20"),
        ({"form": "ABCDEFG"}, "has 7 sections"),
        ({"rnage": "C4-G5"}, "Nearest: range"),
        ({"model": "nonesuch"}, "Unknown model"),
    ],
)
def test_a_refused_setting_changes_nothing(studio, typed, message):
    before = studio.lock_only([0])
    with pytest.raises(DescantError, match=message):
        studio.set({"in-key": "on", **typed})
    assert studio.sketch.number == before.number


def test_compared_models_see_the_same_draws_and_one_can_be_adopted(studio):
    comparison = studio.compare(["a", "B"])
    comparison.step(41)
    comparison.step(-1)
    left, right = comparison.moments
    assert (left.step.note, left.step.draw) == (right.step.note, right.step.draw)
    assert left.step.offered != right.step.offered
    comparison.adopt(0)
    assert studio.sketch.model == "A" and studio.sampler.step().iteration == 41
