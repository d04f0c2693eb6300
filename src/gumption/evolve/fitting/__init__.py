"""Fitting a brain to examples of what it should do."""
