"""Branches and comparisons, made without touching the work tree, the index or HEAD."""
