"""Playable demonstrations, written against the public interface alone."""
