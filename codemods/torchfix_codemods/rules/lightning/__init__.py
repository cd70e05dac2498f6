"""Code written for Lightning before 2.0."""
