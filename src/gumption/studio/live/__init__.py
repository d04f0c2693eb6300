"""Where decisions come from: a running game, or the studio's own sandbox."""
