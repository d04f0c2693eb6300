"""FLL's dialects, and its names for activations."""

from gumption.formats.classic.words import Names

DIALECTS = ("fuzzylite", "pyfuzzylite")

ACTIVATIONS = Names(
    {
        name: name.lower()
        for name in ("General", "First", "Last", "Highest", "Lowest", "Proportional", "Threshold")
    }
)
