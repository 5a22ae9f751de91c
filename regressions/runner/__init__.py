"""Running a suite against an agent, with no server or database."""
