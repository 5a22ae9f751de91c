"""Shell commands, read and never run."""
