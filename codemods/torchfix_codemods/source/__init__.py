"""Bytes to text and back, offsets, parsing, notebooks and suppressions."""
