"""Ten thousand guards, each with its own mood and its own line of sight to an intruder."""
