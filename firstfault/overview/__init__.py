"""The home page: what is new, growing or back, and the rates behind it."""
