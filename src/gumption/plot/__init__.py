"""The pictures that `gumption plot` draws. They need Matplotlib, from the `plot` extra."""

__all__: list[str] = []
