"""A regular package, so that the `tests` which w9-pathfinding installs cannot hide this one."""
