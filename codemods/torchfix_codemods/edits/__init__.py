"""Rewrites of syntax nodes, as text edits. Each may raise `Declined`."""
