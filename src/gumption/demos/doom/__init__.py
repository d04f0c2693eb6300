"""Deathmatch brains in real Doom, through ViZDoom, against the engine's own bots."""
