"""Bugs in training code that belong to none of the four passes."""
