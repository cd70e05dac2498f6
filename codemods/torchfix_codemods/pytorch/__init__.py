"""What PyTorch and the frameworks around it mean."""
