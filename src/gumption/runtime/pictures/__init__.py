"""Brains and explanations as SVG, drawn from a model and records with no other library."""
