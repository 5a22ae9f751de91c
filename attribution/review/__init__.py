"""People's decisions about runs."""
