"""The `optimizer` pass."""
