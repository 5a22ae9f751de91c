"""What an exported suite holds, and how it is written into a repository."""
