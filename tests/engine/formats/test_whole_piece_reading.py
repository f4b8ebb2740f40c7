"""What the notation readers keep beside the notes: chords, words, keys, repeats and credits."""

import random
import zipfile

import pytest

from descant_engine import formats
from descant_engine.formats import abc, kern, mei, musicxml, typed
from descant_engine.music import NO_CHORD, Chord, Ending, Header, Key, Repeat
from descant_engine.music.repeats import playing_order


def tune(music, fields=""):
    return abc.read(f"X:1\nT:Air\n{fields}M:2/4\nL:1/4\nK:C\n{music}\n".encode(), "air")[0]


def letters(score):
    return "".join(Key().spell(pitch).letter for pitch in score.played_out().parts[0].pitches)


def chords(score):
    return [(onset, str(chord)) for onset, chord in score.timeline.chords]


def verses(score):
    return ["|".join(verse) for verse in score.parts[0].syllables.T]


@pytest.mark.parametrize(
    ("music", "played"),
    [
        ("C2|D2:|E2|F2:|", "CDCDEFEF"),
        ("G|C2|D::E|F2|A:|", "GCDGCDEFAEFA"),
        ("G|:C2|1 D2:|2 E2|]", "GCDCE"),
        ("C2|[1 D2:|\n[2 E2||F2|[1 G2:|[2 A2|]", "CDCEFGFA"),
        ("C2|[1,3 D2:|[2 E2:|[4 F2|]", "CDCECDCF"),
        ("C2|[1,3 D2:|[2,4 E2:|F2|", "CDCECDCEF"),
        ("C2|[1-2 D2:|[3 E2|]", "CDCDCE"),
        ('C2|["1" D2:|["2" E2|]', "CDCE"),
        ("C2|1 D2:|2 E2|F2|G2|A2|B2:|", "CDCEFGABFGAB"),
        ("C2|1 D2:|2 E2:|F2|", "CDCEF"),
        ("C2|1 D2:|E2|1 F2:|2 G2|", "CDCEFEG"),
        ("|::C2|D2::|E2|", "CDCDCDE"),
        ("C2||D2:|E2||F2:|", "CDCDEFF"),
        ("P:A\nC2||\nP:B\nD2:|", "CDD"),
        ("C2|:D2||E2:|", "CDEDE"),
    ],
)
def test_abc_repeats_are_played_as_a_player_would(music, played):
    assert letters(tune(music)) == played


def test_a_repeat_from_the_beginning_starts_with_the_pickup():
    assert tune("G|C2|D:|").timeline.repeats == (Repeat(1, 5),)


def test_any_run_of_sections_is_played_as_it_was_built():
    rng = random.Random(0)
    for _ in range(200):
        repeats, endings, expected, now = [], [], [], 0
        for _ in range(rng.randint(1, 4)):
            length, times, bracketed = rng.randint(1, 3), rng.randint(1, 4), rng.random() < 0.5
            start, now = now, now + length
            for time in range(1, times + 1):
                expected += range(start, start + length)
                if bracketed and times > 1:
                    endings.append(Ending(now, now + 1, (time,)))
                    expected.append(now)
                    now += 1
                if time < times and (bracketed or time == 1):
                    repeats.append(Repeat(start, now, times))
        spans = playing_order(repeats, endings, now)
        assert [bar for start, end in spans for bar in range(int(start), int(end))] == expected


def test_abc_chords():
    score = tune('"G/b"G|"C""Am"C>"^slowly"D|"N.C."z"Xy7"[CE]|"D.C."C2|')
    assert chords(score) == [(1, "G/B"), (2, "C"), (2.75, "Am"), (4, "N.C."), (5, "Xy7")]
    assert score.remarks == ("Left out: annotations, D.C., D.S. and coda jumps.",)


@pytest.mark.parametrize(
    ("music", "expected"),
    [
        ("CD|Ez|{g}FG|\nw:A-ma_ * ~of~the\nw:x | y | z", ["A-|ma|_||of the", "x||y|z|"]),
        ("CD|EF|\nw:a--b c\\-d", ["a-|_|b|c-d"]),
        ("CD-|DE|\nw:a be-ne c\nw:a b_ c", ["a|bene|c", "a|b|c"]),
        ("CD|\nEF|\nw:a b", ["||a|b"]),
        ("CD|\nEF|\nw:a b\n+:c d", ["a|b|c|d"]),
        ("CD|\nw:a b\nw:c d\nEF|\nw:\\'et\\'e &amp;", ["a|b|été|&", "c|d||"]),
        ("[CE]D|\nw:a b", ["a||b"]),
    ],
)
def test_abc_words(music, expected):
    assert verses(tune(music)) == expected


def test_abc_header_keys_and_tempos():
    fields = "T:Second\nC:Trad.\nC:Words: Burns\nC:Arr. Haydn\nN:rights: Free\n%%MIDI program 73\n"
    score = tune("C2|[K:C]C2|[K:Edor][Q:1/4=60]E2|[K:F]F2|\nW:More words", fields)
    roles = ("subtitle", "composer", "lyricist", "arranger", "rights")
    credits = tuple(zip(roles, ("Second", "Trad.", "Burns", "Haydn", "Free"), strict=True))
    assert score.header == Header("Air", credits, ("More words",))
    assert score.timeline.keys[1:] == ((4, Key(2, "dorian")), (6, Key(-1)))
    assert (score.hinted, score.parts[0].instrument.program, score.remarks) == ((6,), 73, ())


def test_descants_own_marks_overrule_fermatas():
    plain, marked = tune("G|HC2|D2|E2|"), tune("% phrase ends: 4 6\nG|HC2|D2|E2|")
    assert plain.parts[0].phrase_ends.tolist() == [False, True, False, False]
    assert marked.parts[0].phrase_ends.tolist() == [False, False, True, True]
    assert marked.parts[0].fermatas.tolist() == [False, True, False, False]


def test_only_a_short_first_bar_is_a_pickup():
    assert [tune(music).bars.start for music in ("zC|D2|", "C|D2|")] == [0, 1]


def test_typed_chords_and_modes():
    assert chords(typed.read('"Am"A2 B2 "E7"e4')) == [(0, "Am"), (2, "E7")]
    assert typed.read("K:B locrian BcdB").key == Key(0, "locrian")


def note(step, extra="", duration=2):
    pitch = f"<pitch><step>{step}</step><octave>4</octave></pitch>"
    return f"<note>{pitch}<duration>{duration}</duration>{extra}</note>"


def document(bars, head=""):
    opening = (
        "<attributes><divisions>1</divisions><time><beats>2</beats>"
        "<beat-type>4</beat-type></time></attributes>"
    )
    body = "".join(
        f'<measure number="{number}">{opening * (not at)}{bar}</measure>'
        for at, (number, bar) in enumerate(bars.items())
    )
    return f'<score-partwise>{head}<part id="P">{body}</part></score-partwise>'.encode()


def sheet(bars, head=""):
    return musicxml.read(document(bars, head), "sheet")[0]


def harmony(kind, extra="", text=""):
    root = "<root><root-step>B</root-step><root-alter>-1</root-alter></root>"
    return f'<harmony>{root}<kind text="{text}">{kind}</kind>{extra}</harmony>'


def degree(value, alter, verb):
    return (
        f"<degree><degree-value>{value}</degree-value><degree-alter>{alter}</degree-alter>"
        f"<degree-type>{verb}</degree-type></degree>"
    )


@pytest.mark.parametrize(
    ("element", "expected"),
    [
        (harmony("dominant-ninth", text="9"), [(0, "Bb9")]),
        (harmony("dominant", degree(9, -1, "add") + degree(5, 1, "alter")), [(0, "Bb7b9#5")]),
        (harmony("suspended-fourth", degree(7, 0, "add")), [(0, "Bb7sus4")]),
        (
            harmony("minor", "<bass><bass-step>F</bass-step></bass><offset>1</offset>"),
            [(1, "Bbm/F")],
        ),
        (harmony("major") + harmony("none"), [(0, "Bb"), (1, "N.C.")]),
        (harmony("other", text="lyd"), [(0, "Bblyd")]),
    ],
)
def test_musicxml_chords(element, expected):
    assert chords(sheet({1: element + note("C")})) == expected


def test_musicxml_words():
    def lyric(verse, text, syllabic="single", extra=""):
        syllable = f"<syllabic>{syllabic}</syllabic><text>{text}</text>"
        return f'<lyric number="{verse}">{syllable}{extra}</lyric>'

    bars = {
        1: note("C", lyric(1, "A", "begin") + lyric(2, "O", extra="<extend/>")),
        2: note("D", lyric(1, "men", "end", "<elision>‿</elision><text>a</text>")),
        3: note("E", '<tie type="start"/>' + lyric(1, "so")),
        4: note("E", '<tie type="stop"/>' + lyric(2, "late")),
    }
    assert verses(sheet(bars)) == ["A-|men a|so", "O|_|late"]


def test_musicxml_repeats_numbers_keys_and_credits():
    def ending(number, kind, extra=""):
        return f'<barline><ending number="{number}" type="{kind}"/>{extra}</barline>'

    close = ending("1, 2", "stop", '<repeat direction="backward"/>')
    mark = '<notations><other-notation type="single">phrase end</other-notation></notations>'
    bars = {
        "7": note("C", "<notations><fermata/><slur/></notations>"),
        "8": ending("1, 2", "start") + note("D") + close,
        "8a": ending(3, "start") + note("E", mark) + ending(3, "discontinue"),
        "9": "<attributes><key><fifths>-1</fifths></key></attributes>" + note("F"),
    }
    head = (
        "<work><work-title>Air</work-title></work><identification>"
        '<creator type="poet">Burns</creator><rights>Free</rights></identification>'
        '<part-list><score-part id="P"><midi-instrument><midi-program>41</midi-program>'
        "</midi-instrument></score-part></part-list>"
    )
    score = sheet(bars, head)
    (part,) = score.parts
    assert letters(score) == "CDCDCEF"
    assert score.bars.numbers(part.onsets).tolist() == [7, 8, 8, 9]
    assert (score.timeline.keys[1:], score.hinted) == (((6, Key(-1)),), (6,))
    assert score.header == Header("Air", (("lyricist", "Burns"), ("rights", "Free")))
    assert (part.fermatas.nonzero()[0], part.phrase_ends.nonzero()[0]) == ([0], [2])
    assert (part.instrument.program, score.remarks) == (40, ("Left out: slurs.",))


def test_a_zip_with_one_score_needs_no_container(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.mxl", "w") as archive:
        archive.writestr("META-INF/container.xml", "<rootfile full-path='It's.xml'/>")
        archive.writestr("It's.xml", document({1: note("C")}))
    assert letters(formats.read(tmp_path / "a.mxl")[0]) == "C"


def test_kern():
    rows = (
        "**kern,**text,**mxhm *>[A;A1;A;A2],*,* *>A,*,* *M2/4,*,* *d:dor,*,* =5,=5,=5"
        " 4dT,A-,D~minor !phrase~end,!,! 4e,-men_,. =6,=6,=6 *>A1,*,* 2f,.,B-~major/F"
        " =7:|!,=7:|!,=7:|! *>A2,*,* *k[f#],*,* *G:,*,* 2g;,O,N.C. ==,==,== *-,*-,*-"
    )
    text = rows.translate(str.maketrans(" ,~", "\n\t ")).replace(";A", ",A")
    (score,) = kern.read(f"!!!OTL: Air\n{text}\n!!!COM: Trad.\n".encode(), "air")
    assert (letters(score), verses(score)) == ("DEFDEG", ["A-|men|_|O"])
    assert chords(score) == [(0, "Dm"), (2, "Bb/F"), (4, "N.C.")]
    assert score.timeline.keys == ((0, Key(0, "dorian")), (4, Key(1)))
    assert (score.header, score.bars.renumbered) == (
        Header("Air", (("composer", "Trad."),)),
        ((0, 5),),
    )
    assert score.parts[0].phrase_ends.tolist() == [False, True, False, False]
    assert score.remarks == ("Left out: ornaments.",)


def test_mei():
    def bar(letter, inside="", after="", sign=""):
        layer = f'<layer n="1"><note pname="{letter}" oct="4" dur="2">{inside}</note></layer>'
        return f'<measure {sign}><staff n="1">{layer}</staff>{after}</measure>'

    first = bar("c", '<verse n="1"><syl wordpos="i">A</syl></verse>', '<harm tstamp="2">F/C</harm>')
    second = bar("d", after="<dynam>p</dynam>", sign='right="rptend"')
    text = f"""<mei xmlns="http://www.music-encoding.org/ns/mei"><meiHead><fileDesc><titleStmt>
        <title>Air</title><composer>Trad.</composer></titleStmt></fileDesc></meiHead><music><body>
        <mdiv><score><scoreDef meter.count="2" meter.unit="4"><staffGrp><staffDef n="1"/></staffGrp>
        </scoreDef><section>{first}<ending n="1">{second}</ending><ending n="2">{bar("e")}</ending>
        </section></score></mdiv></body></music></mei>"""
    (score,) = mei.read(text.encode(), "air")
    assert (letters(score), verses(score), chords(score)) == ("CDCE", ["A-||"], [(1, "F/C")])
    assert score.header == Header("Air", (("composer", "Trad."),))
    assert score.remarks == ("Left out: dynamics.",)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        pair.split("=")
        for pair in [
            "(A7)=A7",
            "Cm(maj7)=Cmmaj7",
            "C7(b9,13)=C7b9add13",
            "Cm6/9=Cm69",
            "C7+5=C7#5",
            "C7+=Caug7",
            "C-5=C(b5)",
            "C(9)=Cadd9",
            "C9=C9",
            "Cm+=Cm#5",
            "Csus7=C7sus4",
            "Cø=Cm7b5",
            "CMI7=Cm7",
            "CMA7=Cmaj7",
            "C°7=Cdim7",
            "C-Δ7=Cmmaj7",
            "Gd=Gdim",
            "Fa7=Faug7",
            "D/f+=D/F#",
            "Gm/bb=Gm/Bb",
            "Cm7-5=Cm7b5",
        ]
    ],
)
def test_chord_symbols_as_lead_sheets_write_them(written, plain):
    chord = Chord.parse(written)
    assert chord.understood
    assert (str(chord), Chord.parse(plain)) == (plain, chord)


def test_words_are_not_chords():
    assert not any(Chord.parse(word).understood for word in ("Fine", "Coda", "Bass", "D.C.", "End"))
    assert Chord.parse("(N.C.)") == NO_CHORD


def test_every_symbol_in_real_lead_sheets_is_understood(shared):
    paths = [*(shared / "tunes/nottingham").iterdir(), *(shared / "tunes/songs").iterdir()]
    used = {chord for path in paths for s in formats.read(path) for _, chord in s.timeline.chords}
    assert len(used) > 100
    assert all(chord.understood for chord in used)


def test_a_bar_that_descant_split_at_a_repeat_sign_is_whole_again():
    bars = tune("C|:D|E2|F:|G|A2|]", "I:abc-creator Descant\n").bars
    assert (len(bars.changes), bars.start) == (1, 0)
