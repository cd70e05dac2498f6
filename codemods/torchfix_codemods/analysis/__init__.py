"""What Python code means, with no knowledge of PyTorch."""
