"""Fuzzy inference system files, as MATLAB, Octave and fuzzylite read them."""
