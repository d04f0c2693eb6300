"""The Fuzzy Control Language: IEC 61131-7, and as FFLL, jFuzzyLogic and fuzzylite read it."""
