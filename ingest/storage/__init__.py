"""Keeping what was read, and getting it back."""
