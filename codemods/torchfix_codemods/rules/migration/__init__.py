"""Old PyTorch code whose repair depends on what its values are."""
