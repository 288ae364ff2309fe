"""Erasing and pruning. `plan` finds what goes, with no lock held, and `eraser` removes it."""
