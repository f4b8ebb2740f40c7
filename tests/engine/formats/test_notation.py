"""MusicXML, ABC and kern: each convention, and each kind of file known to trip readers up."""

import zipfile

import pytest
from written_fixtures import spelled

from descant_engine import formats
from descant_engine.errors import DescantError
from descant_engine.formats import abc, limits, typed
from descant_engine.inference import Choices, interpret
from descant_engine.music import Key, Meter


@pytest.fixture
def read(tmp_path):
    def melodies(suffix, text, part=None):
        (path := tmp_path / f"piece{suffix}").write_text(text, "utf-8")
        found = [interpret(score, Choices(part=part)).melody for score in formats.read(path)]
        return found if len(found) > 1 else found[0]

    return melodies


def note(name, duration=6, extra="", voice=1):
    pitch = (
        f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>" if name else "<rest/>"
    )
    return f"<note>{pitch}<duration>{duration}</duration><voice>{voice}</voice>{extra}</note>"


def musicxml(*bars, attributes="", divisions=6):
    time = "<time><beats>2</beats><beat-type>4</beat-type></time>"
    opening = f"<attributes><divisions>{divisions}</divisions>{time}{attributes}</attributes>"
    body = "</measure><measure>".join(bars)
    return (
        f'<score-partwise><part id="P"><measure>{opening}{body}</measure></part></score-partwise>'
    )


BACK = "<backup><duration>12</duration></backup>"
START, STOP = '<tie type="start"/>', '<tie type="stop"/>'
HIDDEN = '<note print-object="no">'
FERMATA = "<notations><fermata/></notations>"
HARMONY = "<harmony><root><root-step>G</root-step></root><kind>major</kind></harmony>"
OTTAVA = '<direction><direction-type><octave-shift type="down"/></direction-type></direction>'
TRIPLET = (
    "<type>eighth</type><time-modification><actual-notes>3</actual-notes>"
    "<normal-notes>2</normal-notes></time-modification>"
)
LOWER = "<staff>2</staff>"
SLASH = '<attributes><measure-style><slash type="{}"/></measure-style></attributes>'
MUSICXML = {
    "pickup": ([note("G4", 3), note("C5", 12)], "G4:0.5@1.5 C5:2"),
    "tie under a chord symbol": ([note("C5", 12, START), HARMONY + note("C5", 12, STOP)], "C5:4"),
    "tie across voices": (
        [note("C5", 12, START), note("C5", 12, STOP, 2) + BACK + note("E4", 12, voice=3)],
        "C5:4",
    ),
    "tie up from the lower voice": (
        [
            note("C5") + note("") + BACK + note("E4", voice=2) + note("G4", 6, START, 2),
            note("G4", 6, STOP) + note("A4") + BACK + note("C4", 12, voice=2),
        ],
        "C5 G4:2 A4",
    ),
    "tie where the voices trade numbers": (
        [
            note("C5") + note("D5", 6, START) + BACK + note("E4", 12, voice=2),
            note("C4", 12) + BACK + note("D5", 6, STOP, 2) + note("E5", voice=2),
        ],
        "C5 D5:2 E5",
    ),
    "voices that cross for a beat": (
        [note("C5") + note("E4") + BACK + note("E4", voice=2) + note("G4", voice=2)],
        "C5 E4",
    ),
    "upper voice, written second": (
        [note("C4") + note("D4") + BACK + note("G4", voice=2) + note("", voice=2)],
        "G4",
    ),
    "upper voice for half a bar": (
        [note("C4") + note("D4") + "<backup><duration>6</duration></backup>" + note("G4", voice=2)],
        "C4 G4",
    ),
    "chord": ([note("C4", 12) + note("G4", 12, "<chord/>") + note("E4", 12, "<chord/>")], "G4:2"),
    "grace and cue": ([note("D4", 0, "<grace/>") + note("C4") + note("A5", 6, "<cue/>")], "C4"),
    "a careless rest": ([note("C4") + note("", 24), note("D4")], "C4 D4@2"),
    "a trill spelled out in hidden notes": (
        [note("C5", 12) + BACK + (note("D5", voice=2) * 2).replace("<note>", HIDDEN)],
        "C5:2",
    ),
    "a long bar that ends in a rest": ([note("C4", 12) + note(""), note("D4", 12)], "C4:2 D4:2@3"),
    "a stray rest on one staff": (
        [note("C5", 12) + BACK + note("C3", 12, LOWER) + note("", 6, LOWER), note("D5", 12)],
        "C5:2 D5:2",
    ),
    "a tie on one note": ([note("C4", 6, START + STOP) + note("C4")], "C4 C4"),
    "a tie that goes on into a second ending": (
        [note("C4", 6, STOP + START) + note("C4", 6, STOP)],
        "C4:2",
    ),
    "let ring": (
        [note("C4", 6, START + '<notations><tied type="let-ring"/></notations>') + note("C4")],
        "C4 C4",
    ),
    "slash heads": ([note("B4", 6, "<notehead>slash</notehead>") + note("C4")], "C4@1"),
    "bars in slash style": (
        [note("C4", 12), SLASH.format("start") + note("B4", 12), SLASH.format("stop") + note("D4")],
        "C4:2 D4@4",
    ),
    "8va": ([OTTAVA + note("C6", 12)], "C6:2"),
}


@pytest.mark.parametrize("kind", MUSICXML)
def test_musicxml(read, kind):
    bars, expected = MUSICXML[kind]
    assert spelled(read(".xml", musicxml(*bars))) == expected


def test_a_bar_split_by_a_fermata_is_one_bar(read):
    melody = read(
        ".xml", musicxml(note("C4", 12), note("D4", 6, FERMATA), note("E4"), note("F4", 12))
    )
    assert melody.place(3) == (3, 1)
    assert melody.phrase_ends.tolist() == [False, True, False, True]


def test_tuplets_that_the_divisions_cannot_count(read):
    bar = note("C4", 85, TRIPLET) + note("D4", 85, TRIPLET) + note("E4", 86, TRIPLET)
    assert read(".xml", musicxml(bar, divisions=256)).durations.tolist() == [1 / 3] * 3


def test_a_transposing_instrument_sounds_in_concert_pitch_and_key(read):
    clarinet = (
        "<key><fifths>2</fifths><mode>major</mode></key>"
        "<transpose><chromatic>-2</chromatic><octave-change>-1</octave-change></transpose>"
    )
    melody = read(".xml", musicxml(note("D5", 12), attributes=clarinet))
    assert (spelled(melody), melody.key) == ("C4:2", Key())


def test_each_staff_is_a_part(read):
    piano = musicxml(note("E5", 12) + BACK + note("C3", 12, "<staff>2</staff>"))
    assert [spelled(read(".xml", piano, part)) for part in (None, 2)] == ["E5:2", "C3:2"]
    with pytest.raises(DescantError, match=r"no part 3\. The parts are 1 to 2"):
        read(".xml", piano, 3)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('<transpose number="1"><chromatic>-2</chromatic></transpose>', [[74], [48]]),
        ('<transpose number="2"><chromatic>-2</chromatic></transpose>', [[76], [46]]),
        ("<transpose><chromatic>-2</chromatic></transpose>", [[74], [46]]),
        ("<clef><sign>percussion</sign></clef>", [[], [48]]),
        (
            '<clef><sign>G</sign></clef><clef number="2"><sign>percussion</sign></clef>',
            [[76], []],
        ),
    ],
)
def test_one_staffs_attributes_touch_only_that_staff(tmp_path, attributes, expected):
    piano = musicxml(note("E5", 12) + BACK + note("C3", 12, LOWER), attributes=attributes)
    (tmp_path / "a.xml").write_text(piano)
    assert [part.pitches.tolist() for part in formats.read(tmp_path / "a.xml")[0].parts] == expected


def test_a_transposition_that_follows_the_key_moves_it_and_the_chords(read):
    shift = "<attributes><transpose><chromatic>-9</chromatic></transpose></attributes>"
    key = "<key><fifths>1</fifths><mode>minor</mode></key>"
    melody = read(".xml", musicxml(shift + HARMONY + note("E5", 12), attributes=key))
    assert (str(melody.key), str(melody.timeline.chord_at(0))) == ("G minor", "Bb")


def test_musicxmls_major_is_only_a_hint(read):
    def key(tune):
        major = "<key><fifths>0</fifths><mode>major</mode></key>"
        bars = ["".join(map(note, bar.split())) for bar in tune.split("|")]
        return str(read(".xml", musicxml(*bars, attributes=major)).key)

    assert key("A4 A4|E5 E5|C5 B4|A4 E4|A4 C5|E5 D5|C5 B4|A4 A4") == "A minor"
    assert key("C5 E5|G5 E5|F5 D5|C5 A4") == key("A4") == "C major"


def test_composite_metres(read):
    terms = "</beat-type><beats>3</beats><beat-type>8</beat-type>"
    assert read(".xml", musicxml(note("C4")).replace("</beat-type>", terms)).meter == Meter(7, 8)
    assert read(".abc", "M:2/4+3/8\nK:C\nC7|").meter == Meter(7, 8)
    assert read(".abc", "M:(2+2+3)/8\nK:C\nC7|").meter == Meter(7, 8)
    assert read(".abc", "M:6/8 9/8\nK:C\nC6|").meter == Meter(6, 8)


@pytest.mark.parametrize(("outer", "inner"), [(6, ""), (3, "<offset>6</offset>")])
def test_a_tempo_starts_at_its_offset(read, outer, inner):
    faster = f'<direction><offset>{outer}</offset><sound tempo="120">{inner}</sound></direction>'
    melody = read(".xml", musicxml('<sound tempo="60"/>' + note("C4", 12), faster + note("D4", 12)))
    assert melody.timeline.tempos == ((0, 60), (3, 120))


def test_named_entities(read):
    title = "<work><work-title>Gr&uuml;&szlig;e &amp;lt; &lt;</work-title></work><part"
    assert read(".xml", musicxml(note("C4")).replace("<part", title)).header.title == "Grüße &lt; <"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("<a/>" * 300_000, "XML elements, the limit for 0 notes"),
        ("<part><measure>" + "<note/>" * 300_000 + "</measure></part>", "XML elements"),
        ("<part>" + "<measure/>" * 30_000 + "</part>", "30,000 bars"),
        ("<part>\n<measure>", r"damaged or cut short, at line 2\.$"),
    ],
    ids=["elements", "notes", "bars", "damage"],
)
def test_xml_that_is_padded_or_damaged_is_refused(tmp_path, content, reason):
    with zipfile.ZipFile(tmp_path / "a.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.xml", f"<score-partwise>{content}</score-partwise>")
    with pytest.raises(DescantError, match=reason):
        formats.read(tmp_path / "a.mxl")


def test_entities_cannot_multiply_elements(read):
    with pytest.raises(DescantError, match="entities that hold elements"):
        read(".xml", '<!DOCTYPE a [<!ENTITY b "<c/><c/>">]><score-partwise>&b;</score-partwise>')


@pytest.mark.parametrize("suffix", [".musicxml", ".abc", ".krn", ".svg"])
def test_notes_that_are_worlds_apart_are_not_written_as_notation(read, suffix):
    melody = read(".csv", "onset,duration,pitch\n0,1,60\n450000,1,62\n900000,1,64\n")
    with pytest.raises(DescantError, match="225,000 bars"):
        formats.render([melody], suffix)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".abc", "X:1\nT:{}\nK:C\nC|"),
        (".krn", "!!!OTL: {}\n**kern\n4c\n*-\n"),
        (".xml", musicxml(note("C4")).replace("<part", "<movement-title>{}</movement-title><part")),
        (".csv", "melody,onset,duration,pitch\n{},0,1,60\n"),
    ],
    ids=["abc", "kern", "musicxml", "table"],
)
def test_text_in_the_usual_encodings(tmp_path, suffix, text, encoding):
    (path := tmp_path / f"a{suffix}").write_text(text.format("Mädchen’s Ö"), encoding)
    (score,) = formats.read(path)
    assert (score.header.title or score.name) == "Mädchen’s Ö"


def test_an_empty_staff_keeps_its_place(read):
    piano = musicxml(note("C3", 12, "<staff>2</staff>"), attributes="<staves>2</staves>")
    assert spelled(read(".xml", piano, 2)) == "C3:2"


def test_a_zip_that_unpacks_too_large_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.mxl", "w") as archive:
        archive.writestr("score.xml", musicxml(note("C4")))
        archive.getinfo("score.xml").file_size = limits.MAX_FILE + limits.MEGABYTE
    with pytest.raises(DescantError, match="201 MB, and the limit is 200"):
        formats.read(tmp_path / "big.mxl")


@pytest.mark.parametrize(
    ("music", "expected"),
    [
        ("^F F f =F|F4", "F#4 F#4 F#5 F4 F4:4"),
        ("z3 ^F-|F F3", "F#4:2@3 F4:3"),
        ("C D [L:1/8] E F G2|", "C4 D4 E4:0.5 F4:0.5 G4"),
        ("C>D E/<F/ G//", "C4:1.5 D4:0.5 E4:0.25 F4:0.75 G4:0.25"),
        ("(3CDE (3:2:2F2G", "C4:0.667 D4:0.667 E4:0.667 F4:1.33 G4:0.667"),
        ('"Am"{ga}[CEG]2- "G7"[DG]2|', "G4:4"),
        ("G,|:c'4|1 D4:|2 E4|]", "G3@3 C6:4 D4:4 E4:4"),
        ("C4|Z2|!trill!~.D4|\nw:a bad cab", "C4:4 D4:4@12"),
        ("C D E F & c4|G4|", "C5:4 G4:4"),
        ("[K:D clef=treble-8] F [K:C ^g] G", "F#3 G#3"),
        ("N::1st Setting\nC4|D3\nE:|", "C4:4 D4:3 E4"),
        ("+CEG+ +ff+D", "G4 D4"),
        ("V:1 clef=perc\ncdef|\nV:2\n%%MIDI channel 10\ncdef|\nV:3\nC4|", "C4:4"),
        ("[V:1 transpose=-2] D4|\n[V:2] C,4|\n[V:1] E4|\n[V:2] C,4|", "C4:4 D4:4"),
    ],
)
def test_abc(read, music, expected):
    assert spelled(read(".abc", f"X:1\nT:Tune\nM:4/4\nL:1/4\nK:C\n{music}\n")) == expected


def test_abc_tunes_keys_and_metres(read):
    first, second = read(
        ".abc",
        "L:1/4\n\nX:1\nT:Air\nM:3/4\nQ:3/8=40\nK:Ador\nABc|\nM:2/4\nBA|\n\nA page of notes.\n\n"
        "X:2\nM:C\nK:G\nEFGA|B2BB|cBAG|F2B,2|EFGA|BAGF|GF^DF|E4|\n",
    )
    assert (first.name, spelled(first), first.tempo) == ("Air", "A4 B4 C5 B4 A4", 60)
    assert first.bars.changes == ((0, Meter(3, 4)), (3, Meter(2, 4)))
    assert (str(first.key), str(second.key), second.name) == ("A dorian", "E minor", "piece-2")


def test_a_bad_abc_tune_is_named_and_the_rest_are_read():
    (score,) = abc.read(b"X:1\nK:C\nC,,,,,,,\n\nX:2\nK:C\nCDE\n", "book")
    assert score.name == "book-2"
    assert score.remarks[0].startswith("Tune 1 of this file was left out: a note is outside")


KERN = """!!! No colon here
**kern	**text	**kern
*M2/4	*	*M2/4
*g:	*	*g:
4GG	la	{4b-
=1	=1	=1
*	*	*^
.	la	8qee	.
2C	la	[2dd	4g
.	.	.	4f#
=2	=2	=2	=2
*	*	*v	*v
4D	.	4dd]}
4r	la	12a 12cc
.	.	6g
*-	*-	*-
"""


def test_kern(read):
    melody = read(".krn", KERN)
    assert spelled(melody) == "Bb4@1 D5:3 C5:0.333 G4:0.667"
    assert (str(melody.key), melody.phrase_ends.tolist()) == ("G minor", [False, True, False, True])
    assert spelled(read(".krn", KERN, 2)) == "G2@1 C3:2 D3"
    with pytest.raises(DescantError, match="cut short"):
        read(".krn", KERN[:-10])


@pytest.mark.parametrize("barline", ["=1", "=1-", "*"])
def test_a_fugue_that_opens_with_a_rest_starts_in_bar_1(read, barline):
    rows = f"**kern,**kern *M2/4,*M2/4 {barline},{barline} 2r,8r .,8cc .,4g =2,=2 2C,2a *-,*-"
    melody = read(".krn", rows.translate(str.maketrans(" ,", "\n\t")), 1)
    assert (melody.bars.start, melody.place(0)) == (0, (1, 1.5))


def test_kerns_r_is_a_turn_after_an_ornament_and_a_drum_without_one(read):
    assert spelled(read(".krn", "**kern\n4ctR\n4dWR\n4Re\n4f\n*-\n")) == "C4 D4 F4@3"


def test_a_kern_drum_staff_has_no_say_in_the_key(read):
    text = "**kern\t**kern\n*clefG2\t*clefX\n*k[b-e-]\t*k[]\n*\t*C:\n*g:\t*\n4g\t4e\n*-\t*-\n"
    assert str(read(".krn", text).key) == "G minor"


@pytest.mark.parametrize(
    ("order", "times"),
    [("A,A,A,B,B,C", [3, 2]), ("A,A,B,B,B,C", [2, 3]), ("A,A,B,B,C,A,B", [2, 2])],
)
def test_kerns_order_of_sections_counts_the_repeats(read, order, times):
    rows = f"**kern *>[{order}] *M1/4 *>A 4c =:|!|: *>B 4d =:|! *>C 4e == *-"
    assert [each.times for each in read(".krn", rows.replace(" ", "\n")).timeline.repeats] == times


@pytest.mark.parametrize(
    "text",
    ["M:3/4 L:1/4 K:G G A/B/ F", "[M:3/4][K:G] G2 AB F2|", "G2 AB ^F2", "3/4 g4 a8 b f#4",
     "tinyNotation: g4 a8 b f#4", "abc: K:G major G2ABF2", r"X:1\nK:G\nG2ABF2"],
)  # fmt: skip
def test_typed(text):
    assert spelled(interpret(typed.read(text)).melody) == "G4 A4:0.5 B4:0.5 F#4"


def test_a_name_is_not_a_typed_tune():
    assert [typed.read(text) for text in ("bwv359", "my tune", "cafe", "a/b.mid")] == [None] * 4
    with pytest.raises(DescantError, match="'h4' is not tinyNotation"):
        typed.read("4/4 c4 h4")
