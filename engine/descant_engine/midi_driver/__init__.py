"""The small programs that own MIDI ports. `sound.ports` starts them.

RtMidi holds the GIL while it waits for the JACK server, and the server waits for the built-in
piano, which needs the GIL. So RtMidi never runs in Descant's own process. The programs live
outside `sound` so that they start without importing numpy.

Each begins by printing one line of JSON: `{"error": reason}`, or else its answer.
"""
