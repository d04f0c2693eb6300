"""The pictures of `brain.plot()` and `gumption plot`. They need the `plot` extra."""

__all__: list[str] = []
