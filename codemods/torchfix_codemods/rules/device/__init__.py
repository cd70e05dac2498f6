"""The `device` pass."""
