"""System E: p(rhythm) p(pitches | rhythm), by two networks that are told whatever is known."""
