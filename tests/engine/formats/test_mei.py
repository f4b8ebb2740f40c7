"""MEI: each way that the standard has to say the same thing."""

import pytest
from written_fixtures import spelled

from descant_engine import built_in, formats
from descant_engine.errors import DescantError
from descant_engine.formats import mei
from descant_engine.music import Key, Meter


def score(bars, staves='<staffDef n="1"/>'):
    opening = f'<scoreDef meter.count="2" meter.unit="4"><staffGrp>{staves}</staffGrp></scoreDef>'
    return f"<score>{opening}<section>{bars}</section></score>"


def read(*movements):
    body = "".join(f"<mdiv>{movement}</mdiv>" for movement in movements)
    text = f'<mei xmlns="http://www.music-encoding.org/ns/mei"><music><body>{body}</body></music>'
    return mei.read(f"{text}</mei>".replace(" id=", " xml:id=").encode(), "piece")[0]


def bar(events, after="", lower=None):
    staves = f'<staff n="1"><layer n="1">{events}</layer></staff>'
    staves += f'<staff n="2"><layer n="1">{lower}</layer></staff>' if lower else ""
    return f'<measure n="8a">{staves}{after}</measure>'


def note(letter, dur=4, more=""):
    return f'<note pname="{letter}" oct="4" {more}' + f' dur="{dur}"' * bool(dur) + "/>"


C, D = note("c", 2), note("d", 2)
A, B, Z = (note("c", 2, f'id="{name}"') for name in "abz")
THREE = note("c", 4, 'id="a"') + note("d") + note("e", 4, 'id="b"')
TRIPLET = "C4:0.667 D4:0.667 E4:0.667"
SPAN = '<tupletSpan num="3" numbase="2" startid="#a" endid="#b"/>'
OCTAVE = '<octave staff="1" dis="8" dis.place="above" {}/>'
KINDS = {
    "endings": (f"{bar(C)}<ending>{bar(D)}</ending><ending>{bar(C)}</ending>", "C4:2 D4:2 C4:2"),
    "editor's choice": (bar(f"<choice><sic>{C}</sic><corr>{D}</corr></choice>"), "D4:2"),
    "variant bars": (f"<app><rdg>{bar(C)}</rdg><lem>{bar(D)}</lem></app>", "D4:2"),
    "deletion": (bar(f"<subst><del>{C}</del><add>{D}</add></subst>"), "D4:2"),
    "tremolos": (bar(f"<bTrem>{C}</bTrem>") + bar(f"<fTrem>{C}{D}</fTrem>"), "C4:2 C4 D4"),
    "grace notes": (bar(f"<graceGrp>{D}</graceGrp>" + note("e", 8, 'grace="acc"') + C), "C4:2"),
    "long rest": (bar(C) + bar('<multiRest num="3"/>') + bar(D), "C4:2 D4:2@8"),
    "rest in a new metre": (
        bar(C) + '<staffDef n="1" meter.count="3" meter.unit="4"/>' + bar("<mRest/>") + bar(D),
        "C4:2 D4:2@5",
    ),
    "bar repeat": (bar(D) + bar("<mRpt/>") + bar("<mRpt/>"), "D4:2 D4:2 D4:2"),
    "two-bar repeat": (bar(C) + bar(D) + bar("<mRpt2/>") + bar("<mSpace/>"), "C4:2 D4:2 C4:2 D4:2"),
    "beat repeat": (bar(note("c", 8) + note("d", 8) + "<beatRpt/>"), "C4:0.5 D4:0.5 C4:0.5 D4:0.5"),
    "half-bar repeat": (bar(note("e") + "<halfmRpt/>"), "E4 E4"),
    "bare triplet": (bar(f'<tuplet num="3">{THREE}</tuplet>'), TRIPLET),
    "tuplet span": (bar(THREE, SPAN) + bar(D), f"{TRIPLET} D4:2"),
    "tuplet marked twice": (bar(f'<tuplet num="3" numbase="2">{THREE}</tuplet>', SPAN), TRIPLET),
    "tuplet attributes": (bar(THREE.replace("<note", '<note tuplet="m1"')), TRIPLET),
    "nested spans": (
        bar(
            note("g", 4, 'id="z"') + THREE,
            SPAN + SPAN.replace("#a", "#z"),
        ),
        "G4:0.667 C4:0.444 D4:0.444 E4:0.444",
    ),
    "copied tuplet": (
        bar(f'<tuplet id="t" num="3">{THREE}</tuplet>') + bar('<tuplet copyof="#t"/>'),
        f"{TRIPLET} {TRIPLET}",
    ),
    "copied bar, with its signs": (
        bar(THREE, SPAN).replace("<measure", '<measure id="m"') + '<measure copyof="#m"/>',
        f"{TRIPLET} {TRIPLET}",
    ),
    "copy with a change": (bar(A) + bar('<note copyof="#a" oct="5"/>'), "C4:2 C5:2"),
    "values on a chord's notes": (bar(f"<chord>{C}{D}</chord>") + bar(C), "D4:2 C4:2@0 C4:2"),
    "no value": (bar(note("c") + note("d", None)), "C4 D4"),
    "default value": ('<scoreDef dur.default="2"/>' + bar(note("d", None)), "D4:2"),
    "space with no value": (bar(C) + bar("<space/>" + note("d", 8)), "C4:2 D4:0.5@3.5"),
    "dot as an element": (bar(note("c").replace("/>", "><dot/></note>")), "C4:1.5"),
    "two ties": (
        bar(A) + bar(B) + bar(Z, '<tie startid="#b" endid="#z"/><tie startid="#a" endid="#b"/>'),
        "C4:6",
    ),
    "tie by beats, with an accidental": (
        bar(note("f", 2, 'accid="s"'), '<tie staff="1" tstamp="1" tstamp2="1m+1"/>')
        + bar(note("f") * 2),
        "F#4:3 F4",
    ),
    "accidentals": (
        '<scoreDef keysig="1f"/>' + bar(note("b", 8) + note("b", 8, 'accid="n"') + note("b")),
        "Bb4:0.5 B4:0.5 B4",
    ),
    "key in a layer": (bar(note("f") + '<keySig sig="1s"/>' + note("f")), "F4 F#4"),
    "octave by notes": (
        bar(A, OCTAVE.format('startid="#a" endid="#b"')) + bar(B) + bar(C),
        "C5:2 C5:2 C4:2",
    ),
    "octave by beats": (
        bar(note("c") * 2, OCTAVE.format('tstamp="2" tstamp2="1m+1"')) + bar(note("d") * 2),
        "C4 C5 D5 D4",
    ),
    "octave already sounded": (
        bar(note("c", 2, 'oct.ges="5"'), OCTAVE.format('tstamp="1" tstamp2="0m+2"')),
        "C5:2",
    ),
    "no barlines": (f'<staff n="1"><layer>{C}{D}</layer></staff>', "C4:2 D4:2"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_notes(kind):
    bars, expected = KINDS[kind]
    assert spelled(read(score(bars)).parts[0]) == expected


def test_a_transposing_staff_with_its_key_chord_fermata_and_tempo():
    clarinet = (
        '<staffDef n="1" trans.semi="-2"><label>Clarinet</label>'
        '<keySig sig="2s" mode="minor"/><meterSig count="3" unit="4"/></staffDef>'
    )
    signs = '<harm startid="#a">Bm</harm><fermata tstamp="1"/><tempo mm="40" mm.unit="2"/>'
    piece = read(score(bar(note("f", 4, 'id="a"') + D, signs), clarinet))
    (part,), timeline = piece.parts, piece.timeline
    assert (part.name, spelled(part), piece.bars.meter) == ("Clarinet", "E4 C4:2", Meter(3, 4))
    assert (piece.key, str(timeline.chord_at(0)), timeline.tempo_at(0)) == (
        Key(0, "minor"),
        "Am",
        80,
    )
    assert part.fermatas.tolist() == part.phrase_ends.tolist() == [True, False]


@pytest.mark.parametrize(
    ("setting", "lower"),
    [('trans.semi="2"', "D4:2"), ('keysig="2s"', "C#4:2"), ('clef.shape="perc"', "")],
)
def test_one_staffs_definition_touches_only_that_staff(setting, lower):
    piece = read(score(bar(C, lower=C), f'<staffDef n="1"/><staffDef n="2" {setting}/>'))
    assert [spelled(part) for part in piece.parts] == ["C4:2", lower]


def test_separate_parts_sound_together_and_movements_run_on():
    parts = "".join(score(bar(each)).replace("score>", "part>") for each in (D, C))
    piece = read(f"<parts>{parts}</parts>", f"<parts>{parts}</parts>")
    assert [spelled(part) for part in piece.parts] == ["D4:2 D4:2", "C4:2 C4:2"]


@pytest.mark.parametrize(
    ("bars", "reason"),
    [
        (bar('<beam id="a"><beam copyof="#a"/></beam>'), "copy themselves"),
        (bar(C) + bar(note("c", 4, 'dots="many"')), "^bar 2 has a damaged value.$"),
        (bar(note("h")), "^a note has a damaged value.$"),
        (bar("<mensur/>" + note("c", "brevis")), "mensural"),
        (
            bar(
                '<beam id="0"><rest/></beam>'
                + "".join(
                    f'<beam id="{n + 1}">' + f'<beam copyof="#{n}"/>' * 9 + "</beam>"
                    for n in range(9)
                )
            ),
            "XML elements",
        ),
    ],
    ids=["circle", "dots", "letter", "mensural", "copies of copies"],
)
def test_refusals(bars, reason):
    with pytest.raises(DescantError, match=reason):
        read(score(bars))


@pytest.mark.parametrize(
    "name", ["bach/bwv66.6.mxl", "joplin/maple_leaf_rag.mxl", "leadSheet/fosterBrownHair.mxl"]
)
def test_verovios_mei_is_the_same_piece_as_its_source(name):
    import verovio

    def contents(piece):
        notes = {
            tuple(values)
            for part in piece.parts
            for values in zip(part.onsets, part.durations, part.pitches, strict=True)
        }
        words = [part.syllables.tolist() for part in piece.parts if part.syllables is not None]
        timeline = piece.timeline
        return notes, words, timeline.bars, timeline.keys, timeline.chords, timeline.repeats

    verovio.enableLog(verovio.LOG_OFF)
    toolkit, path = verovio.toolkit(), built_in.corpus_folder() / name
    toolkit.setOptions({"breaks": "none"})
    assert toolkit.loadFile(str(path))
    assert contents(mei.read(toolkit.getMEI().encode(), "piece")[0]) == contents(
        formats.read(path)[0]
    )
