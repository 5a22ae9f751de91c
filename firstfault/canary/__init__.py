"""Watching a new version against its baseline."""
