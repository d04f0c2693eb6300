"""The player sneaks past watchmen, whose tactics are all in one brain file."""
