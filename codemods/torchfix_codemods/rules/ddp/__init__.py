"""The `ddp` pass."""
