"""The FuzzyLite Language, as fuzzylite and pyfuzzylite read it."""
