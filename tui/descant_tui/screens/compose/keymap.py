"""The keys that work in every pane, each with the collaborator's method that it calls."""

from textual.binding import Binding, BindingType

from descant_tui.screens.compose.edit_actions import EDITS


def _key(keys: str, method: str, meaning: str, *arguments: int, footer: str = "") -> Binding:
    action = f"call({', '.join(map(repr, (method, *arguments)))})"
    return Binding(keys, action, footer or meaning, show=bool(footer), tooltip=meaning)


KEYS: list[BindingType] = [
    _key("space", "transport.toggle", "Play the selection or the whole, or stop", footer="Play"),
    _key("p", "transport.play_from_cursor", "Play from the cursor"),
    _key("P", "transport.loop", "Play in a loop"),
    _key("a", "transport.swap", "A/B: swap between this and the original as it plays"),
    _key("A", "transport.pin", "Use this melody as the other side of A/B"),
    _key("M", "transport.mute", "Mute the other parts or the chords, or bring them back"),
    _key("y", "transport.change_pattern", "Play the chords held, oom-pah or broken"),
    _key("n", "files.new", "Continue, invent, record or type a melody", footer="New"),
    _key("D", "tunes.descant", "Write a descant above or below the tune"),
    _key("o", "files.open_file", "Open a MIDI file or a score", footer="Open"),
    _key("O", "files.browse", "Open a chorale or a saved melody"),
    _key("e", "files.export", "Export it: the name's ending sets the format", footer="Export"),
    _key(
        "v", "sampler.make_variants", "Make variants of the selection or the whole", footer="Vary"
    ),
    _key("E", "edits.menu", "Every edit of bars and passages, as a list", footer="Edit"),
    *(_key(each.key, f"edits.{name}", each.meaning) for name, each in EDITS.items()),
    _key("right_curly_bracket", "edits.push", "Longer, pushing later notes along", 1),
    _key("left_curly_bracket", "edits.push", "Shorter, pulling later notes back", -1),
    _key("apostrophe", "edits.octave", "Up an octave", 1),
    _key("semicolon", "edits.octave", "Down an octave", -1),
    _key("u,ctrl+z", "files.undo", "Undo", footer="Undo"),
    _key("U,ctrl+y", "files.redo", "Redo"),
    _key("left_square_bracket", "variants.action_move", "The variant before", -1),
    _key("right_square_bracket", "variants.action_move", "The variant after", 1),
    _key("ctrl+s", "variants.keep", "Keep this melody as a variant"),
    _key("asterisk", "variants.star", "Star this melody, or take its star away"),
    _key("B", "variants.blind_round", "Rate some variants blind"),
    _key("h", "chords.harmonise", "Harmonise: variants with new chords", footer="Chords"),
    _key("H", "chords.type_line", "Type or edit the chords"),
    _key("j", "chords.choose", "Hear and take chords at the cursor"),
    _key("J", "chords.lock", "Lock or free chords against harmonising"),
    _key("s", "sampler.step", "Take one step of the sampler", 1),
    _key("b", "sampler.step", "Take a step back", -1),
    _key("r", "sampler.run", "Resample the selection or the whole, or pause"),
    _key("t", "sampler.toggle_teaching", "Teach: one note at a time by Metropolis, slowly"),
    _key("f", "sampler.faster", "In teaching: run faster, or at last slowly again"),
    _key("c", "sampler.compare", "Compare two models side by side"),
    _key("C", "sampler.check_convergence", "Check that several chains converge"),
    _key("m", "sampler.choose_model", "Choose the model", footer="Model"),
    _key("comma", "sampler.configure", "Range, key, sampler, form and the rest", footer="Settings"),
    _key("w", "assessment.oddest", "Show the three oddest notes, and why"),
    _key("g", "assessment.rate", "Rate this melody, with a comment if you like", footer="Grade"),
    _key(
        "d", "assessment.describe", "What to mend, by bar, and its descriptors", footer="Describe"
    ),
    _key("V", "assessment.among_voices", "Each voice's complexity: does the tune still lead?"),
    _key("left", "roll.resume", "", -1),
    _key("right", "roll.resume", "", 1),
    _key("escape", "roll.resume", "", 0),
]
