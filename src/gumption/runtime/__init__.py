"""Brains, agents and crowds: the objects that programs hold, over whichever kernels will run."""
