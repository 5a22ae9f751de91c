"""One list of results, rendered for a terminal, a CI server and a pull request."""
