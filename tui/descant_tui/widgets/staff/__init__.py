"""Staff notation in ordinary characters.

`passage` has a stretch of a melody written out, `spacing` breaks it into systems, `engraver` and
`system` draw one, and `page` scrolls through them and colours them.
"""
