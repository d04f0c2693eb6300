"""The brain being edited: its values, its history and its file."""
