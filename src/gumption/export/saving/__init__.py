"""Saves and recordings in each language: one table of an agent's values, and code that walks it.

`runtime/saves.py` and `runtime/recording` describe the two formats.
"""
