"""Everything that is shown or printed. `terminal/` needs rich; the rest does not."""
