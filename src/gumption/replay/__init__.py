"""Reading recordings, and running them through a brain again."""
