"""The `torchfix` command."""
