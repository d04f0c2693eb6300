"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    """Such as "1 step" or "1,200 steps"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
