"""The `mask` pass."""
