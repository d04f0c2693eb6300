"""The brain language."""
