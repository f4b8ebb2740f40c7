"""The pitch network's inputs, by name. Its candidates are the pitches around the last note."""

from descant_engine.compiled import inlined
from descant_engine.model.general.frame import ROLES, VALUES
from descant_engine.model.general.inputs import LOOKAHEAD, Input, Inputs, Known
from descant_engine.model.general.network import Architecture
from descant_engine.model.general.place import FORM, METER, PLACE

WIDEST = 19
FAR = 2 * WIDEST + 1
"""The last candidate stands for all the pitches beyond the widest interval."""
FAR_PITCHES = 128 - FAR
FIRST_PITCH = 66
"""What a first note is measured from, where the register is not known."""
LONGEST_MATCH = 12

KEY, RHYTHM, PHRASES = Known.KEY, Known.RHYTHM, Known.PHRASE_STARTS
CHORDS, CORPUS, REGISTER = Known.CHORDS | KEY, Known.CORPUS | KEY, Known.MEANS
DEGREE, VALUE, ROLE = (0, 20), (0, len(VALUES) - 1), (0, len(ROLES) - 1)
CONTEXT = Inputs(
    *PLACE,
    Input("value", *VALUE, RHYTHM),
    Input("rest_before", 0, 1, RHYTHM),
    Input("rest_after", 0, 1, RHYTHM),
    Input("accent_after", 0, 6, RHYTHM | METER),
    Input("values_ahead", *VALUE, RHYTHM, times=2),
    Input("figure", 0, 26, RHYTHM),
    Input("notes_to_pulse", 0, 4, RHYTHM | METER),
    Input("notes_to_longer", 0, LOOKAHEAD, RHYTHM),
    Input("approach", 0, 80, RHYTHM | METER),
    Input("notes_left_in_piece", 0, LOOKAHEAD, RHYTHM | Known.ENDS),
    Input("closing", 0, 11, RHYTHM | FORM),
    Input("notes_left_in_phrase", 0, LOOKAHEAD, RHYTHM | Known.ENDS),
    Input("notes_left_in_bar", 0, LOOKAHEAD, RHYTHM | METER),
    Input("notes_into_phrase", 0, 6, PHRASES),
    Input("values", *VALUE, times=3),
    Input("last_accent", 0, 6, METER),
    Input("intervals", -12, 12, times=6),
    Input("distances", -12, 12, times=5),
    Input("degrees", *DEGREE, KEY, times=5),
    Input("mode", 0, 6, KEY),
    Input("on_pulses", -12, 12, METER, times=3),
    Input("downbeat_degrees", *DEGREE, KEY | METER, times=2),
    Input("cadence_degrees", *DEGREE, KEY | PHRASES, times=2),
    Input("repetitions", 0, 8),
    Input("run", -6, 6),
    Input("below_highest", 0, 16),
    Input("above_lowest", 0, 16),
    Input("above_mean", -10, 10),
    Input("above_centre", -10, 10, REGISTER),
    Input("highest_above_centre", -2, 14, REGISTER),
    Input("drift", -8, 8, REGISTER),
    Input("centre_degree", *DEGREE, REGISTER | KEY),
    Input("tenths_by_size", 0, 8, times=3),
    Input("pitch_class_use", 0, 5, times=12),
    Input("climax", -3, 1, FORM),
    Input("root", *DEGREE, CHORDS),
    Input("quality", 0, 7, CHORDS),
    Input("next_root", *DEGREE, CHORDS),
    Input("last_roles", *ROLE, CHORDS, times=2),
    Input("half_beats_into_chord", 0, 4, CHORDS),
    Input("half_beats_left_in_chord", 0, 8, CHORDS),
    Input("source_agreement", 0, 13, FORM),
    Input("source_sequence", 0, 6, FORM),
    Input("source_departures", 0, 4, FORM),
    Input("source_distance", -12, 12, FORM),
    Input("bar_agreements", 0, 13, METER, times=4),
    Input("bar_sequences", 0, 6, METER, times=4),
    Input("phrase_agreements", 0, 13, PHRASES, times=2),
    Input("phrase_sequences", 0, 6, PHRASES, times=2),
    Input("goal", -12, 12, FORM),
    Input("longest_match", 0, LONGEST_MATCH),
    Input("corpus_matches", 0, 12, CORPUS, times=2),
)
CANDIDATE = Inputs(
    Input("interval", -WIDEST, WIDEST + 1),
    Input("degree", *DEGREE, KEY),
    Input("steps", -8, 8, KEY),
    Input("role", *ROLE, CHORDS),
    Input("next_role", *ROLE, CHORDS),
    Input("above_centre", -16, 16, REGISTER),
    Input("above_mean", -12, 12),
    Input("beyond_range", -6, 6),
    Input("from_second_last", -8, 8),
    Input("from_last_pulse", -8, 8, METER),
    Input("times_heard", 0, 8),
    Input("recency", 0, 8),
    Input("pitch_class_use", 0, 17),
    Input("landmark", 0, 7, PHRASES),
    Input("match", 0, LONGEST_MATCH),
    Input("matches", 0, 5),
    Input("match_share", 0, 9),
    Input("interval_share", 0, 9),
    Input("interval_use", 0, 9),
    Input("transposed_match", 0, 7),
    Input("metrical_match", 0, 7, METER),
    Input("from_source", -7, 7, FORM),
    Input("source_interval", -2, 2, FORM),
    Input("from_bars", -3, 3, METER, times=4),
    Input("bar_intervals", -2, 2, METER, times=4),
    Input("from_phrases", -3, 3, PHRASES, times=2),
    Input("phrase_intervals", -2, 2, PHRASES, times=2),
    Input("to_goal", -8, 8, FORM),
    Input("corpus_matches", 0, 12, CORPUS, times=2),
    Input("corpus_votes", 0, 9, CORPUS, times=2),
    Input("corpus_majority", 0, 5, CORPUS, times=2),
    Input("corpus_shares", 0, 9, CORPUS, times=2),
    Input("timed_corpus_match", 0, 12, CORPUS | RHYTHM),
)
PLAIN_INPUTS = 2
PLAIN_ROWS = int(CANDIDATE.codes.offsets[PLAIN_INPUTS])
"""A candidate's first inputs are its interval and its degree, and they have so many rows."""
PITCH = Architecture(CONTEXT, CANDIDATE, FAR + 1, units=256)


@inlined
def candidate_of(interval: int) -> int:
    return interval + WIDEST if abs(interval) <= WIDEST else FAR
