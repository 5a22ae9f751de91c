"""The results that a project has been sent, and what they say about its releases."""
