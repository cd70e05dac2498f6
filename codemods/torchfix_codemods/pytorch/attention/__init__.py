"""Attention calls, and the dtypes of their masks and queries."""
