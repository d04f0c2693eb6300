"""A small deathmatch game on `Terrain`, for brains and people."""
