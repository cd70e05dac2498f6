"""Runs rules on files and returns findings and bytes. It never writes."""
