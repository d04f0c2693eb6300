"""Helpers that every layer may use: errors, files and optional dependencies."""
