"""Drafting a first brain from a table of examples."""
